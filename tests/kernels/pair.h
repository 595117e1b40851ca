/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The same picture on both back ends. */
#pragma once

#include "tests/kernels/sides.h"

typedef struct {
  Picture *on[2];
  guint8 *noise; /* all its bytes, with the padding */
} Pair;

/* The picture starts as noise, and its pitch has one of several alignments. */
Pair pair_new (GRand *random, GstVideoFormat format, int width, int height);
void pair_clear (Pair *pair);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

/* Sends a changed `noise` to both back ends. */
void pair_write (const Pair *pair);

/* Fills a GRAY8 picture with copies of one noisy tile that has a bright square. */
void pair_make_periodic (Pair *pair, GRand *random, int period);
