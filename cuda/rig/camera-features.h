/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What calibration keeps of one frame of each camera: its luma pyramid, and its SIFT keypoints
 * (Lowe, IJCV 2004) with RootSIFT descriptors (Arandjelovic and Zisserman, CVPR 2012). The contrast
 * is stretched first, so that a camera's exposure does not matter. */
#pragma once

#include "cuda/features/luma/pyramid.h"
#include "cuda/features/match/pair.h"
#include "cuda/geometry/cameras.h"

typedef enum {
  CUV_FEATURES_NONE,
  CUV_FEATURES_QUICK,    /* enough for most scenes */
  CUV_FEATURES_THOROUGH, /* more, finer and fainter keypoints, at several times the cost */
} CuvFeatureEffort;

typedef struct {
  CuvImage image; /* in device memory */
  double aspect;  /* of the pixels */
  GBytes *mask;   /* NULL, or as in features/mask.h. It is uploaded when the pointer changes */
} CuvCameraFrame;

/* Its memory is linear in the frames' pixels. One thread at a time may use it. */
typedef struct CuvCameraFeatures CuvCameraFeatures;

/* All work goes to `stream`, which must outlive the object. */
CuvCameraFeatures *cuv_camera_features_new (CuvStream *stream);
void cuv_camera_features_free (CuvCameraFeatures *features);
CuvStream *cuv_camera_features_get_stream (const CuvCameraFeatures *features);

/* Queues the analysis of a camera's frame, which replaces that of its last frame. */
gboolean cuv_camera_features_load (CuvCameraFeatures *features, int camera,
    const CuvCameraFrame *frame, CuvFeatureEffort effort, GError **error);

const CuvLevels *cuv_camera_features_get_levels (const CuvCameraFeatures *features, int camera);
int cuv_camera_features_count_keypoints (const CuvCameraFeatures *features, int camera);

/* Matches two cameras' keypoints, and waits. `matches` is lent until either is loaded again. It
 * holds CuvPairs, the best ratio test first, whose positions are in the frames' own pixels. */
gboolean cuv_camera_features_match (
    CuvCameraFeatures *features, int from, int to, const GArray **matches, GError **error);

/* That order, as a GCompareFunc. */
int cuv_compare_match_ratios (gconstpointer a, gconstpointer b);

/* Frees all keypoints, and the scratch memory that finds and matches them. The pyramids stay. */
void cuv_camera_features_drop_keypoints (CuvCameraFeatures *features);

/* Keeps a camera's pyramid as the reference that displacement.h compares later frames with. The
 * camera then has no levels until the next load. */
void cuv_camera_features_keep_reference (CuvCameraFeatures *features, int camera);

/* NULL if none was kept. */
const CuvLevels *cuv_camera_features_get_reference (const CuvCameraFeatures *features, int camera);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvCameraFeatures, cuv_camera_features_free)
