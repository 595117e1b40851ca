/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keypoints and descriptors, whichever detector found them. Kernels include this file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The layout of cv::KeyPoint. */
typedef struct {
  float x, y;
  float size;  /* diameter in pixels */
  float angle; /* degrees in [0, 360), from +x towards +y */
  float response;
  int32_t octave;
  int32_t laplacian; /* +1 for a dark blob, -1 for a bright one */
} CuvKeypoint;

/* The most features that a detector gives for one picture, and that the matcher takes. */
#define CUV_MAX_FEATURES 262144

/* A descriptor has a multiple of CUV_DESCRIPTOR_UNIT floats. */
#define CUV_DESCRIPTOR_UNIT 32
#define CUV_MAX_DESCRIPTOR_SIZE 256

/* The arrays are device memory, may hold any bits, and are not read if `count` is 0. Descriptors
 * are aligned to 16 bytes, and expected to be no longer than 1. */
typedef struct {
  const CuvKeypoint *keypoints;
  const float *descriptors;
  int count;           /* at most CUV_MAX_FEATURES */
  int descriptor_size; /* in floats */
} CuvFeatures;

static inline bool
cuv_descriptor_size_is_valid (unsigned size)
{
  return size > 0 && size <= CUV_MAX_DESCRIPTOR_SIZE && size % CUV_DESCRIPTOR_UNIT == 0;
}

/* The changes of view that a detector's features can match across. A motion beyond them can only
 * come from chance matches. */
typedef struct {
  float max_growth;  /* the factor by which any length may grow or shrink */
  float max_stretch; /* the ratio of the growth along one axis to that along the other */
} CuvMotionLimits;

/* For features of unknown origin. */
#define CUV_DEFAULT_MOTION_LIMITS ((CuvMotionLimits){ 16, 6 })
