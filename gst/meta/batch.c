/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/batch.h"

/* A boxed type distinguishes our slots from any other GArray. */
typedef GArray GstCudaVisionSlots;
GType gst_cuda_vision_slots_get_type (void);
G_DEFINE_BOXED_TYPE (GstCudaVisionSlots, gst_cuda_vision_slots, g_array_ref, g_array_unref)

void
gst_cuda_vision_batch_meta_register (void)
{
  static const char *no_tags[] = { NULL };

  gst_meta_register_custom (GST_CUDA_VISION_BATCH_META_NAME, no_tags, NULL, NULL, NULL);
}

static void
clear_slot (gpointer slot)
{
  g_clear_pointer (&((GstCudaVisionSlot *) slot)->sample, gst_sample_unref);
}

GArray *
gst_cuda_vision_slots_new (guint capacity)
{
  GArray *slots = g_array_sized_new (FALSE, FALSE, sizeof (GstCudaVisionSlot), capacity);

  g_array_set_clear_func (slots, clear_slot);
  return slots;
}

void
gst_cuda_vision_batch_meta_add (GstBuffer *buffer, GArray *slots, guint size)
{
  GstCustomMeta *meta = gst_buffer_add_custom_meta (buffer, GST_CUDA_VISION_BATCH_META_NAME);

  gst_structure_set (gst_custom_meta_get_structure (meta), "count", G_TYPE_UINT, slots->len, "size",
      G_TYPE_UINT, size, "slots", gst_cuda_vision_slots_get_type (), slots, NULL);
}

const GArray *
gst_cuda_vision_batch_meta_get (GstBuffer *buffer, guint *size)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_BATCH_META_NAME);
  const GstStructure *fields = meta ? gst_custom_meta_get_structure (meta) : NULL;
  const GValue *slots = fields ? gst_structure_get_value (fields, "slots") : NULL;

  if (!slots || !G_VALUE_HOLDS (slots, gst_cuda_vision_slots_get_type ())
      || !gst_structure_get_uint (fields, "size", size))
    return NULL;
  return g_value_get_boxed (slots);
}

GstSample *
gst_cuda_vision_slot_sample_new (
    GstBuffer *frame, GstCaps *caps, const GstSegment *segment, CuvDirection orientation)
{
  return gst_sample_new (frame, caps, segment,
      gst_structure_new (
          "frame", "video-direction", GST_TYPE_VIDEO_ORIENTATION_METHOD, orientation, NULL));
}

CuvDirection
gst_cuda_vision_slot_sample_get_orientation (GstSample *sample)
{
  const GstStructure *info = gst_sample_get_info (sample);
  int orientation = CUV_DIRECTION_IDENTITY;

  if (info)
    gst_structure_get_enum (
        info, "video-direction", GST_TYPE_VIDEO_ORIENTATION_METHOD, &orientation);
  return orientation <= CUV_DIRECTION_UR_LL ? orientation : CUV_DIRECTION_IDENTITY;
}
