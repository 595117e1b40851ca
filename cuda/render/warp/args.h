/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both back ends need for a warp from any format to any other. plan.c works it out. */
#pragma once

#include "cuda/common/color.h"
#include "cuda/render/sample/sampler.h"
#include "cuda/render/warp/params.h"
#include "cuda/render/warp/source.h"

/* A line whose value at (x, y) is a * x + b * y + c. */
typedef struct {
  float a, b, c;
} CuvEdge;

/* The general kernel stages this many pixels to each side of a position, which is twice the
 * filter's radius for the sake of subsampled chroma. `area` adds a rim of output pixels for its
 * boxes, which is exact in binary so that whole-pixel positions stay whole. */
#define CUV_GENERAL_REACH(interpolation) ((interpolation) >= CUV_INTERPOLATION_CUBIC ? 4 : 2)
#define CUV_AREA_RIM 0.5625f

/* This limit on a footprint's side keeps float positions precise enough for 16-bit samples. */
#define CUV_GENERAL_MAX_EXTENT 512

/* The general kernel's threads make up to this many samples at a time. */
#define CUV_GENERAL_BATCH 4

/* The channels that the general kernel's fast path reads and writes for a grid. */
typedef enum {
  CUV_CHANNELS_UNSUITED, /* it has none for the images' layouts */
  CUV_CHANNELS_FIRST,    /* the first to the first */
  CUV_CHANNELS_CHROMA,   /* the second and third to the same */
  CUV_CHANNELS_THREE,    /* the first three to any */
  CUV_CHANNELS_FOUR,     /* 4-byte pixels to 4-byte pixels */
} CuvChannelSet;

/* A grid is a set of output channels whose samples have the same positions: either the full-size
 * channels, or subsampled chroma. */
typedef struct {
  int width, height;
  unsigned writes;                /* a bit mask of its output channels */
  unsigned reads;                 /* and one of the input channels that they need */
  float per_pixel_x, per_pixel_y; /* its samples for each pixel of the output: 1 or 0.5 */

  /* Only the GPU uses these. */
  int tile_width_log2, tile_height;
  int first_tile_row, tile_rows; /* its share of blockIdx.y */
  bool runs_upwards;             /* the tiles at the bottom cost most, and so start first */
  CuvChannelSet channels;
  int dst_pitch, dst_step; /* of all its channels */

  CuvEdge clip[4]; /* each gives the share of a sample that lies within it, unclamped */

  CuvMap map; /* from this grid's samples to the input's pixels */
} CuvWarpGrid;

/* What the general kernel's fast path stores for a sample. */
typedef enum {
  CUV_OUTPUT_WORDS,   /* one aligned word for all four channels */
  CUV_OUTPUT_TRIPLES, /* bytes, of which four pixels make three aligned words */
  CUV_OUTPUT_BYTES,   /* this and the following are one value for each channel */
  CUV_OUTPUT_SHORTS,
  CUV_OUTPUT_FLOATS,
  CUV_OUTPUT_HALVES,
} CuvOutputKind;

typedef struct {
  CuvOutputKind kind;
  unsigned selector; /* of bytes: it puts a packed pixel's channels in their order in memory */
  uint8_t *pixels;   /* the first packed pixel */
  uint8_t *channel[3];
  int shift;  /* unused low bits of a sample */
  float unit; /* 1 over the highest level */

  /* This gives units: values from 0 to 1. A unit times `scale` plus `offset` is what is stored. */
  CuvColorMatrix color;
  float biased_black[3]; /* its last column, for levels that include CUV_FIXED_POINT_BIAS */
  float scale[CUV_MAX_CHANNELS], offset[CUV_MAX_CHANNELS];
  float border[CUV_MAX_CHANNELS]; /* its colour, in units */
} CuvOutput;

/* What the GPU's fast path reads comes first and lies together, since each line of the constant
 * cache that a kernel touches costs a cache miss. */
typedef struct {
  int n_grids;
  CuvBorder border; /* the sampler's */
  CuvMapKind map_kind;
  bool clips;
  bool is_auto;            /* the area filter fades into the linear one where the shrink is small */
  bool converts;           /* `curve` comes before `color` */
  bool border_needs_share; /* an edge sample also needs its fraction of border */
  CuvWarpGrid grid[2];
  CuvSource source; /* only for the GPU */
  CuvOutput output; /* likewise */

  CuvImageSampler sampler;
  CuvImage dst;

  /* Below 1 if the output has alpha, the input has none, and the border is translucent. */
  float border_opacity;

  CuvColorMatrix color;
  /* The part of the border colour that the input's channels cannot express, such as alpha. It is in
   * the output's channels, and is added after the conversion. */
  float border_residual[CUV_MAX_CHANNELS];

  CuvStore store;
  /* If the output has aligned 4-byte pixels, each is stored as one word. `dst_words` is then the
   * first pixel, and otherwise NULL. The byte selector puts the channels in their order in memory.
   */
  uint8_t *dst_words;
  unsigned dst_selector;

  CuvInterpolation interpolation; /* never the automatic one */
  CuvLightCurve curve;
} CuvWarpGeneralArgs;
