/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/tensor.h"

#include "cuda/geometry/geometry.h"
#include "gst/common/properties.h"
#include "gst/memory/memory.h"

#define FIELD(member) offsetof (GstCudaVisionTensorProperties, member)

void
gst_cuda_vision_tensor_properties_install (GObjectClass *klass, gsize offset, int default_side)
{
  static const GEnumValue dtypes[] = {
    { CUV_STORE_FLOAT32, "32-bit floats", "float32" },
    { CUV_STORE_FLOAT16, "16-bit floats", "float16" },
    { CUV_STORE_LEVELS, "Levels from 0 to 255, without mean and std", "uint8" },
    { 0 },
  };
  static const GEnumValue layouts[] = {
    { CUV_TENSOR_NCHW, "One plane for each channel", "nchw" },
    { CUV_TENSOR_NHWC, "Interleaved channels", "nhwc" },
    { 0 },
  };
  static const GEnumValue channels[] = {
    { CUV_TENSOR_RGB, "Red, green and blue", "rgb" },
    { CUV_TENSOR_BGR, "Blue, green and red", "bgr" },
    { CUV_TENSOR_GRAY, "One channel of luma", "gray" },
    { 0 },
  };
  const GParamFlags flags = GST_CUDA_VISION_PARAM_LIVE;

  gst_cuda_vision_field_install (klass, offset + FIELD (tensor.size.width),
      g_param_spec_int ("width", "Width",
          default_side > 0 ? "The tensor's width in pixels"
                           : "The tensor's width in pixels (0 = the input's)",
          MIN (default_side, 1), CUV_MAX_SIZE, default_side, flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (tensor.size.height),
      g_param_spec_int ("height", "Height",
          default_side > 0 ? "The tensor's height in pixels"
                           : "The tensor's height in pixels (0 = the input's)",
          MIN (default_side, 1), CUV_MAX_SIZE, default_side, flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (tensor.format.dtype),
      g_param_spec_enum ("dtype", "Data type", "The type of the tensor's items",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorType", dtypes), CUV_STORE_FLOAT32,
          flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (tensor.format.layout),
      g_param_spec_enum ("layout", "Layout",
          "The order of the tensor's axes, from the outermost to the innermost",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorLayout", layouts), CUV_TENSOR_NCHW,
          flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (tensor.format.channels),
      g_param_spec_enum ("channels", "Channels",
          "The colours that the tensor holds, and their order",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorChannels", channels), CUV_TENSOR_RGB,
          flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (mean_text),
      g_param_spec_string ("mean", "Mean",
          "The mean in (level / 255 - mean) / std, as one number or as three in the order of the "
          "channels",
          "0", flags));
  gst_cuda_vision_field_install (klass, offset + FIELD (std_text),
      g_param_spec_string ("std", "Standard deviation",
          "The divisor in (level / 255 - mean) / std, as one positive number or as three in the "
          "order of the channels",
          "1", flags));
}

void
gst_cuda_vision_tensor_properties_init (GstCudaVisionTensorProperties *self, int default_side)
{
  self->tensor =
      (CuvTensor){ { CUV_STORE_FLOAT32, .std = { 1, 1, 1 } }, { default_side, default_side } };
  self->mean_text = g_strdup ("0");
  self->std_text = g_strdup ("1");
}

void
gst_cuda_vision_tensor_properties_clear (GstCudaVisionTensorProperties *self)
{
  g_free (self->mean_text);
  g_free (self->std_text);
}

void
gst_cuda_vision_tensor_properties_set (
    GstCudaVisionTensorProperties *self, gsize field, const GValue *value, GError **error)
{
  CuvTensorFormat *format = &self->tensor.format;
  gboolean ok = TRUE;

  if (field == FIELD (mean_text))
    ok = cuv_tensor_parse_mean (format->mean, g_value_get_string (value), error);
  else if (field == FIELD (std_text))
    ok = cuv_tensor_parse_std (format->std, g_value_get_string (value), error);
  if (ok)
    gst_cuda_vision_field_set (self, field, value);
}

GstCaps *
gst_cuda_vision_tensor_to_caps (const CuvTensor *tensor, int fps_n, int fps_d)
{
  GstCaps *caps = gst_caps_from_string (GST_CUDA_VISION_TENSOR_CAPS);
  int shape[4];

  cuv_tensor_get_shape (tensor, shape);

  /* NNStreamer lists the innermost axis first. */
  g_autofree char *dimensions =
      g_strdup_printf ("%d:%d:%d:%d", shape[3], shape[2], shape[1], shape[0]);

  /* The rate goes last, as in NNStreamer's own caps. */
  gst_structure_remove_field (gst_caps_get_structure (caps, 0), "framerate");
  gst_caps_set_simple (caps, "dimensions", G_TYPE_STRING, dimensions, "types", G_TYPE_STRING,
      cuv_tensor_get_dtype_name (tensor), "framerate", GST_TYPE_FRACTION, fps_n, fps_d, NULL);
  return caps;
}

gboolean
gst_cuda_vision_tensors_have_same_caps (const CuvTensor *a, const CuvTensor *b)
{
  return cuv_size_equal (a->size, b->size) && a->n_slots == b->n_slots
      && a->format.dtype == b->format.dtype && a->format.layout == b->format.layout
      && a->format.channels == b->format.channels;
}

GstBuffer *
gst_cuda_vision_tensor_new_buffer (const CuvTensor *tensor, GstCudaVisionSession *session,
    GstAllocator **allocator, GError **error)
{
  const gsize bytes = tensor->n_slots * cuv_tensor_get_slot_bytes (tensor);

  if (!*allocator)
    *allocator =
        gst_cuda_vision_allocator_new (session->element, session->device, CUV_MEMORY_DEVICE);

  GstBuffer *buffer = gst_buffer_new_allocate (*allocator, bytes, NULL);

  if (!buffer) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "Could not allocate a tensor of %" G_GSIZE_FORMAT " bytes in device memory", bytes);
  }
  return buffer;
}
