/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates a motion from a matcher's pairs, by LO-RANSAC and a robust refinement (robust.h). The
 * result is deterministic. It is valid if it has `min_inliers` inliers in enough different cells of
 * a grid, and at their centroid neither mirrors the image nor exceeds `limits`. An affine map or a
 * homography also needs inliers that are not all on one line. */
#pragma once

#include "cuda/features/match/pair.h"
#include "cuda/motion/homography/equations.h"
#include "cuda/runtime/device.h"

/* Holds the scratch memory, which has a fixed size. */
typedef struct CuvHomography CuvHomography;

/* All work goes to `stream`, which must outlive the estimator. */
CuvHomography *cuv_homography_new (CuvStream *stream);
void cuv_homography_free (CuvHomography *estimator);

/* Waits for the result, after which the features are no longer read. An invalid result is no error.
 * `inlier_flags` is NULL, or device memory that gets a byte for each of the frame's keypoints: 1
 * for an inlier, else 0. */
gboolean cuv_homography_estimate (CuvHomography *estimator, const CuvPairs *pairs,
    const CuvHomographyParams *params, guint8 *inlier_flags, CuvHomographyResult *result,
    GError **error);

/* After a valid estimate: its information matrix, and the area that its inliers span in the frame,
 * in square pixels. */
CuvEquations cuv_homography_get_equations (const CuvHomography *estimator);
double cuv_homography_get_inlier_area (const CuvHomography *estimator);

/* Counts the inliers of result->matrix, which may come from elsewhere, and waits. Sets
 * `inlier_flags` and the result's `inliers` and `error`. It must follow an estimate from the same
 * pairs. `centre` is any point of the overlap, in the frame. */
gboolean cuv_homography_count_inliers (CuvHomography *estimator, const CuvPairs *pairs,
    const CuvHomographyParams *params, CuvPoint centre, guint8 *inlier_flags,
    CuvHomographyResult *result, GError **error);

gboolean cuv_homography_clear_flags (
    CuvHomography *estimator, guint8 *inlier_flags, int count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvHomography, cuv_homography_free)
