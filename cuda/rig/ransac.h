/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates two cameras' relative rotation and focal lengths from matches of which many may be
 * wrong. It is RANSAC with a fixed seed and the MSAC score (Torr and Zisserman, CVIU 2000). A
 * hypothesis is two matches and, if neither camera has a lens, a random focal length.
 *
 * It fits a rotation of rays and not a homography, which does not hold across the overlap of
 * fisheyes, and does not determine a focal length in a narrow overlap. */
#pragma once

#include "cuda/features/match/pair.h"
#include "cuda/rig/camera-pair.h"

/* A camera pair needs this many inliers. Chosen by hand; the patches verify it afterwards. */
#define CUV_RANSAC_MIN_INLIERS 5

/* The matches of two cameras that no candidate has taken yet. Free it with g_free(). */
typedef struct CuvRansac CuvRansac;

/* `matches` is as cuv_camera_features_match() gives it. Here and below,
 * the two cameras of `rig` must start with a lambda of 0. */
CuvRansac *cuv_ransac_new (const CuvRig *rig, int from, int to, const GArray *matches);

/* Fits the two cameras of `rig` without distortion, and returns about how many matches that
 * explains. */
double cuv_ransac_score (const CuvRansac *ransac, CuvRig *rig);

/* Removes the largest set of inliers, fits the two cameras of `rig` to it, and returns it as a new
 * pair whose score is their number. Returns NULL if there are too few, or the fit is
 * implausible. */
CuvCameraPair *cuv_ransac_take_pair (CuvRansac *ransac, CuvRig *rig, gboolean may_fit_distortion);
