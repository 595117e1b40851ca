/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the rig in the file that the property `location` names. The functions are for the streaming
 * thread. */
#pragma once

#include <gst/gst.h>

#include "cuda/rig/canvas.h"

/* It starts as zeros, which stands for no file. */
typedef struct {
  CuvCameraSet given;   /* the cameras in the file at the start; 0 only if there was no file */
  gboolean is_outdated; /* set it when the rig has changed */

  /*< private >*/
  char *location;
  gboolean exists;
  int given_back_lens; /* among `given`, or -1 */
  gboolean has_warned; /* that the file would lose a camera */
} GstCudaVisionRigStore;

/* Reads the file if `location` is neither NULL nor empty, and it exists. */
gboolean gst_cuda_vision_rig_store_open (GstCudaVisionRigStore *store, const char *location,
    CuvRig *rig, CuvCanvas *canvas, GError **error);
void gst_cuda_vision_rig_store_close (GstCudaVisionRigStore *store);

/* Writes the file if it is outdated, unless that would lose one of the cameras it came with. A
 * failure is an error if there is no file yet, and otherwise a warning from `element`. */
gboolean gst_cuda_vision_rig_store_save (GstCudaVisionRigStore *store, GstElement *element,
    const CuvRig *rig, const CuvCanvas *canvas, GError **error);
