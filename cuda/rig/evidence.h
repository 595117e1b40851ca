/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What earlier attempts at calibration have found. Cameras that share little, as around a car, may
 * never show enough in all overlaps at once. So verified pairs are kept, and so are the matches of
 * those that are not. Both are forgotten in time, since a camera may have been moved. */
#pragma once

#include "cuda/rig/camera-pair.h"

typedef struct CuvEvidence CuvEvidence;

CuvEvidence *cuv_evidence_new (void);
void cuv_evidence_free (CuvEvidence *evidence);

/* Call it before the attempts on each new frame. */
void cuv_evidence_begin_frame (CuvEvidence *evidence);

/* `matches` are CuvPairs of this frame. Returns a new array of them and those of earlier frames, or
 * NULL if the earlier ones add little. */
GArray *cuv_evidence_pool_matches (CuvEvidence *evidence, int from, int to, const GArray *matches);

/* Keeps a copy of a verified pair, unless one with a better score is kept already. */
void cuv_evidence_keep_pair (CuvEvidence *evidence, const CuvRig *rig, const CuvCameraPair *pair);

/* Returns a copy of the kept pair, if it was made with the rig's lenses, or NULL.
 */
CuvCameraPair *cuv_evidence_get_pair (
    const CuvEvidence *evidence, const CuvRig *rig, int from, int to);
