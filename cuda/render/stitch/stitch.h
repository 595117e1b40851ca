/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders several cameras into one picture. Each is read once and the output is written once, with
 * the lens, the conversion of the format and the blending in that pass.
 *
 * All that follows from the cameras' maps is worked out when they change, and kept. What follows
 * the scene or a virtual camera is renewed on the device, and the host does not wait for it.
 * geometry.h has the terms. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/geometry/chart.h"
#include "cuda/render/stitch/camera.h"
#include "cuda/render/stitch/params.h"
#include "cuda/runtime/device.h"

/* A camera keeps its index for as long as it takes part, since its gain is remembered by that. */
typedef struct {
  CuvStitchCamera camera[CUV_MAX_CAMERAS];
  CuvBlend blend;
  gboolean parallax; /* the overlaps are aligned locally, and the seams follow the scene */
  gboolean match_exposure;
  double seconds; /* since the frame before; it sets how far the gains move */

  /* The rays of the panorama, which all cameras' maps have as their output. All zeros stands for a
   * flat picture. Without a view, the panorama must have the size of `dst`. */
  CuvChart panorama;
  gboolean has_view;
  CuvChart view;
} CuvStitchParams;

/* Holds the tables, which are linear in the output's pixels, and a copy of each mask. */
typedef struct CuvStitcher CuvStitcher;

/* All work goes to `stream`, which must outlive the stitcher. */
CuvStitcher *cuv_stitcher_new (CuvStream *stream);
void cuv_stitcher_free (CuvStitcher *stitcher);

/* Queues the writing of every sample of `dst`. What no camera shows is black, and transparent if
 * there is alpha. frames[i] is camera i's, has the size of its map's input, and may have any
 * format.
 *
 * `match_exposure`, `seconds` and `view` may change freely. If any other parameter or the size of
 * `dst` differs from the last call's, this first makes the tables anew, which takes milliseconds
 * and waits for the stream. It keeps a reference to each mask, and compares them by address. */
gboolean cuv_stitcher_run (CuvStitcher *stitcher, const CuvImage *dst,
    const CuvImage frames[CUV_MAX_CAMERAS], const CuvStitchParams *params, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvStitcher, cuv_stitcher_free)
