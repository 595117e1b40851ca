/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What earlier attempts at calibration have found. Cameras that share little, as around a car, may
 * never show enough in all overlaps at once. So verified pairs are kept, and so are the matches of
 * those that are not. Both are forgotten in time, since a camera may have been moved. */
#pragma once

#include "cuda/rig/camera-pair.h"

typedef struct CuvCalibrationHistory CuvCalibrationHistory;

CuvCalibrationHistory *cuv_history_new (void);
void cuv_history_free (CuvCalibrationHistory *history);

/* Call it before the attempts on each new frame. */
void cuv_history_begin_frame (CuvCalibrationHistory *history);

/* `matches` are CuvPairs of this frame. Returns a new array of them and those of earlier frames, or
 * NULL if the earlier ones add little. */
GArray *cuv_history_pool_matches (
    CuvCalibrationHistory *history, int from, int to, const GArray *matches);

/* Keeps a copy of a verified pair, unless one with a better score is kept already. */
void cuv_history_keep_pair (
    CuvCalibrationHistory *history, const CuvRig *rig, const CuvCameraPair *pair);

/* Returns a copy of the kept pair, or NULL if there is none for the rig's lenses. */
CuvCameraPair *cuv_history_get_pair (
    const CuvCalibrationHistory *history, const CuvRig *rig, int from, int to);
