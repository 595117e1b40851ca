/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calibrates a rig from one frame of each camera, and what earlier ones showed. It follows Brown
 * and Lowe, "Automatic Panoramic Image Stitching using Invariant Features" (IJCV 2007), and adds
 * the alignment of patches:
 *
 * 1. Match SIFT features between every two cameras (camera-features.h).
 * 2. Find candidate camera pairs among the matches, by RANSAC (ransac.h).
 * 3. Verify each candidate by aligning patches in its overlap (overlap.h).
 * 4. Join the pairs into a spanning tree, and close loops (graph.h).
 * 5. Add pairs that overlap but have no matches, and align patches at full resolution.
 * 6. Refine all cameras by bundle adjustment (bundle.h).
 * 7. If radial distortion helps, repeat 4 to 6 with it. Then straighten the rig (straighten.c).
 *
 * SIFT, the matcher and the patches run on the device, and the rest on the calling thread. The same
 * input always gives the same bytes. The tests that this folder names are in tests/stitch/. */
#pragma once

#include "cuda/rig/camera-features.h"
#include "cuda/rig/history.h"

typedef struct {
  CuvCameraSet cameras;        /* those that are loaded, with keypoints */
  CuvCameraSet seeds;          /* a new rig must include one of these */
  gboolean may_fit_distortion; /* estimate lambda for cameras without a lens */

  /* If the new cameras conflict with the placed ones, calibrate the whole rig anew. That needs
   * all placed cameras to be in `cameras`, and is kept only if none of them loses its place. */
  gboolean may_move;

  CuvCalibrationHistory *history; /* NULL, or used and added to */
} CuvCalibrationJob;

typedef struct {
  int pairs;    /* camera pairs that were used */
  double error; /* the largest of their median errors, in pixels */

  /* With cameras that were placed before: a pair fits badly, or one of theirs could not be used. */
  gboolean has_conflict;

  /* Some pair fits only a part of its overlap, or has as much distortion as the model allows. */
  gboolean fits_poorly;
} CuvCalibrationReport;

/* Adds the cameras that it can to the rig's `placed`, and waits for the stream. They must start as
 * cuv_rig_camera_new() made them. Those that are placed already change only with `may_move`. A new
 * rig has at least two cameras, and is straightened. After a failure the rig is undefined. */
gboolean cuv_rig_calibrate (CuvRig *rig, CuvCameraFeatures *features, const CuvCalibrationJob *job,
    CuvCalibrationReport *report, GError **error);
