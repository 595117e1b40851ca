/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the properties of all elements share: their flags, enum types, and the handling of values
 * that turn out to be invalid. */
#pragma once

#include <gst/gst.h>

/* For properties that the element reads when it starts. */
#define GST_CUDA_VISION_PARAM_READY \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* For properties that the element reads once for each frame. */
#define GST_CUDA_VISION_PARAM_LIVE \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_CUDA_VISION_PARAM_CONTROLLABLE (GST_CUDA_VISION_PARAM_LIVE | GST_PARAM_CONTROLLABLE)

/* Registers the enum type of a property. Call it once, from class_init. */
GType gst_cuda_vision_register_enum (const char *name, const GEnumValue *values);

/* The properties of an element or a pad that were given an invalid value before it began to stream.
 * g_object_set() cannot fail, so the error has to wait until the element starts. The functions
 * below take the owner's object lock. */
typedef struct {
  GstObject *owner;
  GHashTable *messages; /* by property name */
  gboolean has_streamed;
} GstCudaVisionBadSettings;

void gst_cuda_vision_bad_settings_init (GstCudaVisionBadSettings *self, GstObject *owner);
void gst_cuda_vision_bad_settings_finalize (GstCudaVisionBadSettings *self);

/* Call it whenever a property that can be invalid is set, with the cause if it was, or else NULL.
 * While the element plays, an invalid value posts a warning. Before that, it keeps the element from
 * starting until the property is set again. */
void gst_cuda_vision_bad_settings_report_property (
    GstCudaVisionBadSettings *self, const GParamSpec *pspec, const GError *cause);

/* Fails if a property is on record. Call it at the start, and with `streaming` for each frame. */
gboolean gst_cuda_vision_bad_settings_check (
    GstCudaVisionBadSettings *self, gboolean streaming, GError **error);

/* Call it when the element stops, so that invalid values are recorded again. */
void gst_cuda_vision_bad_settings_stop (GstCudaVisionBadSettings *self);
