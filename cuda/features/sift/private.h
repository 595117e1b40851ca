/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detector's state, which both back ends work on. Private to cuda/features/sift/. */
#pragma once

#include "cuda/features/rank/ranking.h"
#include "cuda/features/sift/space.h"
#include "cuda/runtime/backend.h"

typedef struct CuvSift CuvSift;

struct CuvSift {
  CuvStream *stream;

  /* These describe the last frame. In `params`, the region is clipped to it. */
  CuvSiftParams params;
  CuvImage image; /* valid only while detecting */
  /* gaussians[k] makes layer k from the one before, and gaussians[0] the very first from the frame.
   */
  CuvSiftGaussian gaussians[CUV_SIFT_MAX_LAYERS + 3];
  /* To save a quarter of the memory, later octaves overwrite the layers of the first that only its
   * search reads. So that search must end before their blurring starts. */
  CuvSiftSpace space;
  gsize claim_words; /* of all octaves, which follow those of the first */
  CuvRanking ranking;

  CuvBlock *space_block;
  CuvBlock *extrema; /* only the GPU back end uses this */
};

/* The seed: the frame's luma as floats, valid until the first octave's layer 0 is blurred from
 * it. */
static inline float *
cuv_sift_get_seed (const CuvSift *sift)
{
  return sift->space.octave[0].upper;
}

/* The back ends. The scale space is laid out and has at least one octave. */
gboolean cuv_sift_cpu_detect (CuvSift *sift, GError **error);
gboolean cuv_sift_cpu_describe (
    CuvSift *sift, CuvKeypoint *keypoints, float *descriptors, GError **error);
gboolean cuv_sift_gpu_detect (CuvSift *sift, GError **error);
gboolean cuv_sift_gpu_describe (
    CuvSift *sift, CuvKeypoint *keypoints, float *descriptors, GError **error);
