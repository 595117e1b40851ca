/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image in device memory, described channel by channel, so that one description fits planar,
 * semi-planar and packed formats. Kernels include this file, so it uses no GLib.
 *
 * A sample is one value of one channel. Coordinates are OpenCV's: x right, y down, pixel centres at
 * integers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CUV_MAX_SIZE 16384
#define CUV_MAX_CHANNELS 4

typedef enum {
  CUV_MODEL_GRAY, /* Y */
  CUV_MODEL_YUV,  /* Y, U, V */
  CUV_MODEL_RGB,  /* R, G, B, and perhaps alpha or a padding byte */
} CuvColorModel;

/* All SDR transfer functions count as one, BT.1886's, so that ordinary video is never converted. */
typedef enum { CUV_TRANSFER_SDR, CUV_TRANSFER_PQ, CUV_TRANSFER_HLG } CuvTransfer;

/* Likewise, BT.709 stands for all primaries of ordinary gamut. */
typedef enum {
  CUV_PRIMARIES_BT709,
  CUV_PRIMARIES_BT2020,
  CUV_PRIMARIES_DISPLAY_P3,
  CUV_PRIMARIES_DCI_P3,
  CUV_PRIMARIES_ADOBE_RGB,
} CuvPrimaries;

typedef struct {
  uint8_t *data;     /* the channel's top left sample */
  int pitch, step;   /* bytes to the next row and the next sample; a plane is under 4 GiB */
  int width, height; /* in samples */
  int sub_x, sub_y;  /* log2 of the subsampling: 0 or 1 */
  /* Sample (i, j) lies at the pixel position ((i << sub_x) + site_x, (j << sub_y) + site_y). That
   * is 0 for co-sited and full-size channels, and 0.5 for centred chroma. */
  float site_x, site_y;
} CuvChannel;

typedef struct {
  int width, height; /* 1 to CUV_MAX_SIZE */
  CuvColorModel model;
  int n_channels; /* RGBx has four */
  CuvChannel channel[CUV_MAX_CHANNELS];
  bool has_alpha;
  bool full_range;    /* if false, Y is 16 to 235 and chroma 16 to 240, scaled to the depth */
  int depth;          /* bits per sample: 8 in one byte, or 9 to 16 in a little-endian word */
  int shift;          /* unused low bits of that word: 6 for P010 */
  float kr, kb;       /* the weights of red and blue in Y; not used for CUV_MODEL_RGB */
  uint8_t transfer;   /* a CuvTransfer */
  uint8_t primaries;  /* a CuvPrimaries */
  uint16_t peak_nits; /* of PQ's brightest content, or 0 if that is not known */
  /* 2 or 4 if the samples are float16 or float32, else 0. Such an image is gray or RGB, full-range
   * SDR of depth 8, and its value 1.0 stands for level 255. Values may be of any range. */
  uint8_t float_bytes;
} CuvImage;

#ifndef __cplusplus
static inline CuvImage
cuv_image_from_gray8 (CuvChannel gray)
{
  return (CuvImage){ gray.width, gray.height, CUV_MODEL_GRAY, 1, { gray }, .full_range = true,
    .depth = 8 };
}
#endif
