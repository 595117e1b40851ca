/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's vectorised blending. Its results are those of blend.h, but for rounding. */
#pragma once

#include "cuda/render/stitch/blend.h"
#include "cuda/render/stitch/sources.h"

/* `args` has the sources that `sources` described. */
gboolean cuv_stitch_blend_in_runs (CuvStream *stream, const CuvStitchBlendArgs *args,
    const CuvStitchSources *sources, GError **error);
