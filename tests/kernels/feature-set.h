/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up features in host memory, for the tests of matching and fitting. */
#pragma once

#include "cuda/features/match/match.h"
#include "tests/kernels/sides.h"

typedef struct {
  int count, size;
  CuvKeypoint *points;
  float *descriptors;
} Set;

void set_clear (Set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Set, set_clear)

static inline float *
descriptor_of (const Set *set, int index)
{
  return set->descriptors + (gsize) index * set->size;
}

/* The copy lives in two blocks, which are added to `blocks`. */
CuvFeatures set_upload (const Set *set, int side, GPtrArray *blocks);
