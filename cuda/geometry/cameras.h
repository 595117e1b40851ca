/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets of the cameras that are joined into one picture. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"

#define CUV_MAX_CAMERAS 16

/* Camera i is bit i. */
typedef uint32_t CuvCameraSet;

#define CUV_CAMERA(index) (1u << (index))
#define CUV_CAMERAS_ABOVE(index) (~0u << ((index) + 1))

/* The lowest camera of the set that is above `after`, or -1. */
CUV_INLINE int
cuv_camera_set_next (CuvCameraSet set, int after)
{
#ifdef __cplusplus
  return __ffs (set & CUV_CAMERAS_ABOVE (after)) - 1;
#else
  return __builtin_ffs ((int) (set & CUV_CAMERAS_ABOVE (after))) - 1;
#endif
}

/* Loops over the numbers of the cameras in a set, which is read again for each. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here. */
#define CUV_FOR_CAMERAS(i, set) \
  for (int i = cuv_camera_set_next (set, -1); i >= 0; i = cuv_camera_set_next (set, i))
/* NOLINTEND(bugprone-macro-parentheses) */

CUV_INLINE int
cuv_camera_set_count (CuvCameraSet set)
{
#ifdef __cplusplus
  return __popc (set);
#else
  return __builtin_popcount (set);
#endif
}
