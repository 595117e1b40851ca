/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments and launch shapes of the SURF kernels. */
#pragma once

#include "cuda/features/rank/args.h"
#include "cuda/features/surf/descriptor.h"

/* The integral image is built in bands of this many rows. Its height is padded to whole bands. */
#define CUV_SURF_BAND 8
#define CUV_SURF_BAND_THREADS 512
#define CUV_SURF_CARRY_THREADS 1024
#define CUV_SURF_CARRY_COLUMNS 32

/* A block computes the responses of a square tile of cells in a group of layers. It searches all
 * but the tile's outermost cells for maxima, so neighbouring tiles overlap by two cells. Tiles of
 * the coarse octaves, which are all but octave 0, may be cut short to any even number of rows. */
#define CUV_SURF_TILE 32
#define CUV_SURF_TILE_OVERLAP 2
#define CUV_SURF_TILE_LAYERS 3
#define CUV_SURF_TILE_THREADS 192

/* A warp orients a keypoint, and a block describes one. */
#define CUV_SURF_ORIENT_WARPS 4
#define CUV_SURF_ORIENT_THREADS (32 * CUV_SURF_ORIENT_WARPS)
#define CUV_SURF_DESCRIBE_THREADS 128

typedef struct {
  CuvImage image;
  int bit_depth;
  bool luma_is_aligned; /* the first channel is 8-bit luma that can be read as aligned words */
  CuvChannel luma;
  CuvIntegral integral;
  CuvCandidateList list; /* cuv_surf_sum_bands() empties it for the new frame */
} CuvSurfIntegralArgs;

/* The tiles of one octave, which are numbered row by row from `first_tile`. */
typedef struct {
  int first_tile;
  int column, row; /* the first tile's corner, in cells */
  int tiles_across;
  int tile_rows;
} CuvOctaveTiles;

typedef struct {
  CuvIntegral integral;
  CuvSurfParams params;
  CuvOctaveTiles octave[CUV_SURF_MAX_OCTAVES]; /* coarser octaves have lower tile numbers */
  /* The share of the blocks that take a coarse tile, while any are left. 2^31 stands for all. */
  uint32_t coarse_share;
  CuvCandidateList list;
} CuvSurfDetectArgs;

typedef struct {
  CuvIntegral integral;
  CuvCandidateList list; /* each contender's slot becomes its rank */
  const CuvWavelet *wavelets;
  bool upright;
  bool sorted; /* the sorting network has put the keys in their final order */
} CuvSurfOrientArgs;

typedef struct {
  uint64_t texture;
  const CuvCandidate *candidates;
  const CuvSortKey *keys; /* NULL if all candidates are contenders */
  uint32_t limit;
  bool upright, extended;
  CuvKeypoint *keypoints;
  float *descriptors;
  const float *gaussian;
} CuvSurfDescribeArgs;
