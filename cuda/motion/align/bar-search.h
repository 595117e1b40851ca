/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the bars (bars.h) that two frames of one size have in common. */
#pragma once

#include "cuda/motion/align/lattice.h"
#include "cuda/runtime/block.h"

/* Initialise it to zeros and set `stream`. The owner frees `widths` when that is idle. */
typedef struct {
  CuvStream *stream;
  CuvBlock *widths;
  gboolean is_pending;
} CuvBarSearch;

gboolean cuv_bar_search_queue (CuvBarSearch *search, const CuvAlignParams *params, GError **error);

/* If a search is pending, waits for it and sets the bars of `params`. */
gboolean cuv_bar_search_finish (CuvBarSearch *search, CuvAlignParams *params, GError **error);
