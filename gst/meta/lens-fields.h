/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lens as the fields of a GstStructure, which the lens meta, the warp meta and the lens event
 * hold. docs/metas.md describes them. */
#pragma once

#include <gst/gst.h>

#include "cuda/geometry/lens.h"

void gst_cuda_vision_lens_fields_write (GstStructure *fields, const CuvLensParams *params);

/* Sets the field `name` to a nested structure of the lens. */
void gst_cuda_vision_lens_fields_write_nested (
    GstStructure *parent, const char *name, const CuvLensParams *params);

/* The model is CUV_LENS_NONE if the fields are incomplete or not valid. */
CuvLensParams gst_cuda_vision_lens_fields_read (const GstStructure *fields);

/* Interns the fields of a lens that will be written for many frames: they are made once, and kept
 * for the life of the process. Making the 41 GValues takes as long as a small frame's kernel.
 * Beyond a few hundred lenses this does nothing. Any thread may call it. */
void gst_cuda_vision_lens_fields_intern (const CuvLensParams *params);
