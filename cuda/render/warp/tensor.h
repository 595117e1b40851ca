/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's input, and its description for the warp's kernels. A tensor is contiguous, and has
 * one slot for each picture. */
#pragma once

#include "cuda/common/error.h"
#include "cuda/common/image.h"
#include "cuda/geometry/coordinates.h"
#include "cuda/render/warp/params.h"

typedef enum {
  CUV_TENSOR_NCHW,
  CUV_TENSOR_NHWC,
} CuvTensorLayout;

typedef enum {
  CUV_TENSOR_RGB,
  CUV_TENSOR_BGR,
  CUV_TENSOR_GRAY,
} CuvTensorChannels;

typedef struct {
  CuvStoreType dtype; /* CUV_STORE_LEVELS is uint8 */
  CuvTensorLayout layout;
  CuvTensorChannels channels;
  double mean[3], std[3]; /* in the order of the tensor's channels */
} CuvTensorFormat;

/* Both parse one number or three into three values, which they leave as they are on failure. NULL
 * or an empty text gives the default. */
gboolean cuv_tensor_parse_mean (double mean[3], const char *text, GError **error);
gboolean cuv_tensor_parse_std (double std[3], const char *text, GError **error);

/* Fails if the mean and the deviation do not suit the channels, or are given in levels. */
gboolean cuv_tensor_format_check (const CuvTensorFormat *format, GError **error);

typedef struct {
  CuvTensorFormat format;
  CuvSize size;
  int n_slots;
  guint8 *data;
} CuvTensor;

/* As NumPy spells it. */
const char *cuv_tensor_get_dtype_name (const CuvTensor *tensor);

/* Gives the lengths of the axes, from the outermost on. */
void cuv_tensor_get_shape (const CuvTensor *tensor, int shape[4]);
gsize cuv_tensor_get_slot_bytes (const CuvTensor *tensor);

/* Describes the first slot as the output of cuv_warp(). */
CuvImage cuv_tensor_get_image (const CuvTensor *tensor, CuvStore *store);
