/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudawarptensor is the warp with a network's input as its output.
 *
 *   gst-launch-1.0 videotestsrc num-buffers=1 ! cudavisionupload \
 *       ! cudawarptensor width=224 height=224 mean=0.485,0.456,0.406 std=0.229,0.224,0.225 \
 *       ! filesink location=tensor.f32
 */
#include "gst/elements/elements.h"
#include "gst/elements/warp/tensor-format.h"
#include "gst/elements/warp/warp.h"
#include "gst/memory/memory.h"

GST_DEBUG_CATEGORY_STATIC (tensor_debug);
#define GST_CAT_DEFAULT tensor_debug

typedef struct {
  CuvSize size; /* 0 for a side that the warp chooses */
  GstCudaVisionTensorFormat format;
} Settings;

G_DECLARE_FINAL_TYPE (GstCudaVisionWarpTensor, gst_cuda_vision_warp_tensor, GST,
    CUDA_VISION_WARP_TENSOR, GstCudaVisionWarp)

struct _GstCudaVisionWarpTensor {
  GstCudaVisionWarp parent;

  /* Under the object lock. */
  Settings properties;
  Settings settings; /* a copy from the end of the last g_object_set() that left them valid */
  char *mean_text, *std_text;

  /* For the streaming thread. */
  Settings current; /* these always agree with the caps */
  GstAllocator *allocator;
};

#define FIELD(member) offsetof (GstCudaVisionWarpTensor, member)
#define DIRECTION FIELD (parent.properties.settings.direction)

G_DEFINE_TYPE (GstCudaVisionWarpTensor, gst_cuda_vision_warp_tensor, GST_TYPE_CUDA_VISION_WARP)
GST_ELEMENT_REGISTER_DEFINE (
    cudawarptensor, "cudawarptensor", GST_RANK_NONE, gst_cuda_vision_warp_tensor_get_type ())
#define PARENT_CLASS GST_CUDA_VISION_FILTER_CLASS (gst_cuda_vision_warp_tensor_parent_class)

static Settings
copy_settings (GstCudaVisionWarpTensor *self)
{
  GST_OBJECT_LOCK (self);
  Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

static CuvSize
get_output_size (GstCudaVisionWarpTensor *self)
{
  const GstVideoInfo *info = &GST_CUDA_VISION_FILTER (self)->out.info;

  return (CuvSize){ info->width, info->height };
}

static void
gst_cuda_vision_warp_tensor_fixate (
    GstCudaVisionFilter *filter, const GstCaps *input, GstCaps **choices)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (filter);

  self->current = copy_settings (self);

  const CuvSize size = self->current.size;
  const gboolean is_gray = self->current.format.channels == GST_CUDA_VISION_TENSOR_GRAY;

  gst_cuda_vision_caps_prefer (choices, "format", G_TYPE_STRING, is_gray ? "GRAY8" : "RGB",
      "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  if (size.width > 0)
    gst_cuda_vision_caps_prefer (choices, "width", G_TYPE_INT, size.width, NULL);
  if (size.height > 0)
    gst_cuda_vision_caps_prefer (choices, "height", G_TYPE_INT, size.height, NULL);
  PARENT_CLASS->fixate (filter, input, choices);
}

static GstCaps *
gst_cuda_vision_warp_tensor_describe_output (GstCudaVisionFilter *filter)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (filter);
  GstCaps *caps =
      gst_cuda_vision_tensor_format_to_caps (&self->current.format, get_output_size (self));

  gst_caps_set_simple (
      caps, "framerate", GST_TYPE_FRACTION, filter->out.info.fps_n, filter->out.info.fps_d, NULL);
  GST_INFO_OBJECT (self, "the output is %" GST_PTR_FORMAT, caps);
  return caps;
}

static void
gst_cuda_vision_warp_tensor_configure (GstCudaVisionFilter *filter)
{
  /* Its blocks may have the wrong size now. */
  gst_cuda_vision_allocator_retire (&GST_CUDA_VISION_WARP_TENSOR (filter)->allocator);
  PARENT_CLASS->configure (filter);
}

static gboolean
have_same_caps (const Settings *a, const Settings *b)
{
  return cuv_size_equal (a->size, b->size) && a->format.dtype == b->format.dtype
      && a->format.layout == b->format.layout && a->format.channels == b->format.channels;
}

static GstFlowReturn
gst_cuda_vision_warp_tensor_process (
    GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (filter);
  const Settings settings = copy_settings (self);
  GstFlowReturn flow = GST_FLOW_OK;

  if (have_same_caps (&settings, &self->current))
    self->current = settings;
  else
    flow = gst_cuda_vision_filter_renegotiate (filter);
  return flow == GST_FLOW_OK ? PARENT_CLASS->process (filter, buffer, error) : flow;
}

static GstBuffer *
gst_cuda_vision_warp_tensor_acquire_output (GstCudaVisionWarp *warp, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (warp);
  const gsize bytes =
      gst_cuda_vision_tensor_format_get_bytes (&self->current.format, get_output_size (self));

  if (!self->allocator) {
    self->allocator = gst_cuda_vision_allocator_new (
        GST_ELEMENT (self), warp->parent.session.device, CUV_MEMORY_DEVICE);
  }

  GstBuffer *buffer = gst_buffer_new_allocate (self->allocator, bytes, NULL);

  if (!buffer) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "Could not allocate a tensor of %" G_GSIZE_FORMAT " bytes in device memory", bytes);
  }
  return buffer;
}

static CuvImage
gst_cuda_vision_warp_tensor_open_output (
    GstCudaVisionWarp *warp, GstCudaVisionScope *scope, GstBuffer *output, CuvStore *store)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (warp);
  guint8 *data = gst_cuda_vision_scope_open_array (scope, output, CUV_ACCESS_WRITE);

  if (!scope->ok)
    return (CuvImage){ 0 };
  return gst_cuda_vision_tensor_format_get_image (
      &self->current.format, get_output_size (self), data, store);
}

static void
gst_cuda_vision_warp_tensor_stop (GstCudaVisionFilter *filter)
{
  gst_cuda_vision_allocator_retire (&GST_CUDA_VISION_WARP_TENSOR (filter)->allocator);
  PARENT_CLASS->stop (filter);
}

static void
gst_cuda_vision_warp_tensor_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (object);
  GstCudaVisionTensorFormat *format = &self->properties.format;
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&GST_CUDA_VISION_FILTER (self)->live);
  if (field == FIELD (mean_text))
    gst_cuda_vision_tensor_parse_mean (format->mean, g_value_get_string (value), &error);
  else if (field == FIELD (std_text))
    gst_cuda_vision_tensor_parse_std (format->std, g_value_get_string (value), &error);

  if (field == DIRECTION) {
    gst_cuda_vision_warp_properties_set (
        &self->parent.properties, field - FIELD (parent.properties), value, &error);
  } else if (!error) {
    gst_cuda_vision_field_set (self, field, value);
  }
  gst_cuda_vision_live_end_set (&GST_CUDA_VISION_FILTER (self)->live, pspec, error);
}

static void
publish (GstObject *object, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (object);

  gst_cuda_vision_warp_publish (object, NULL);
  if (gst_cuda_vision_tensor_format_check (&self->properties.format, error))
    self->settings = self->properties;
}

static void
gst_cuda_vision_warp_tensor_finalize (GObject *object)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (object);

  g_free (self->mean_text);
  g_free (self->std_text);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  static const GEnumValue dtypes[] = {
    { CUV_STORE_FLOAT32, "32-bit floats", "float32" },
    { CUV_STORE_FLOAT16, "16-bit floats", "float16" },
    { CUV_STORE_LEVELS, "Levels from 0 to 255, without mean and std", "uint8" },
    { 0 },
  };
  static const GEnumValue layouts[] = {
    { GST_CUDA_VISION_TENSOR_NCHW, "One plane for each channel", "nchw" },
    { GST_CUDA_VISION_TENSOR_NHWC, "Interleaved channels", "nhwc" },
    { 0 },
  };
  static const GEnumValue channels[] = {
    { GST_CUDA_VISION_TENSOR_RGB, "Red, green and blue", "rgb" },
    { GST_CUDA_VISION_TENSOR_BGR, "Blue, green and red", "bgr" },
    { GST_CUDA_VISION_TENSOR_GRAY, "One channel of luma", "gray" },
    { 0 },
  };
  const GParamFlags flags = GST_CUDA_VISION_PARAM_LIVE;

  gst_cuda_vision_field_install (klass, DIRECTION,
      gst_cuda_vision_warp_properties_new_direction_spec (GST_VIDEO_ORIENTATION_AUTO));
  gst_cuda_vision_field_install (klass, FIELD (properties.size.width),
      g_param_spec_int ("width", "Width",
          "The tensor's width in pixels (0 = the input's, or with use-meta the reference's)", 0,
          CUV_MAX_SIZE, 0, flags));
  gst_cuda_vision_field_install (klass, FIELD (properties.size.height),
      g_param_spec_int ("height", "Height",
          "The tensor's height in pixels (0 = the input's, or with use-meta the reference's)", 0,
          CUV_MAX_SIZE, 0, flags));
  gst_cuda_vision_field_install (klass, FIELD (properties.format.dtype),
      g_param_spec_enum ("dtype", "Data type", "The type of the tensor's items",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorType", dtypes), CUV_STORE_FLOAT32,
          flags));
  gst_cuda_vision_field_install (klass, FIELD (properties.format.layout),
      g_param_spec_enum ("layout", "Layout",
          "The order of the tensor's axes, from the outermost to the innermost",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorLayout", layouts),
          GST_CUDA_VISION_TENSOR_NCHW, flags));
  gst_cuda_vision_field_install (klass, FIELD (properties.format.channels),
      g_param_spec_enum ("channels", "Channels",
          "The colours that the tensor holds, and their order",
          gst_cuda_vision_register_enum ("GstCudaVisionTensorChannels", channels),
          GST_CUDA_VISION_TENSOR_RGB, flags));
  gst_cuda_vision_field_install (klass, FIELD (mean_text),
      g_param_spec_string ("mean", "Mean",
          "The mean in (level / 255 - mean) / std, as one number or as three in the order of the "
          "channels",
          "0", flags));
  gst_cuda_vision_field_install (klass, FIELD (std_text),
      g_param_spec_string ("std", "Standard deviation",
          "The divisor in (level / 255 - mean) / std, as one positive number or as three in the "
          "order of the channels",
          "1", flags));
}

static void
gst_cuda_vision_warp_tensor_class_init (GstCudaVisionWarpTensorClass *klass)
{
  static GstStaticPadTemplate src_template =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
          GST_STATIC_CAPS (GST_CUDA_VISION_TENSOR_CAPS ", framerate=" GST_VIDEO_FPS_RANGE));
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);
  GstCudaVisionWarpClass *warp_class = GST_CUDA_VISION_WARP_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (tensor_debug, "cudawarptensor", 0, "The warp to a network's input");

  object_class->set_property = gst_cuda_vision_warp_tensor_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_warp_tensor_finalize;

  filter_class->stop = gst_cuda_vision_warp_tensor_stop;
  filter_class->fixate = gst_cuda_vision_warp_tensor_fixate;
  filter_class->describe_output = gst_cuda_vision_warp_tensor_describe_output;
  filter_class->configure = gst_cuda_vision_warp_tensor_configure;
  filter_class->process = gst_cuda_vision_warp_tensor_process;

  warp_class->acquire_output = gst_cuda_vision_warp_tensor_acquire_output;
  warp_class->open_output = gst_cuda_vision_warp_tensor_open_output;

  install_properties (object_class);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src_template);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA warp to a tensor",
      "Filter/Converter/Video/Tensor/Hardware",
      "Warps, scales, converts and normalises video into a neural network's input",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_warp_tensor_init (GstCudaVisionWarpTensor *self)
{
  self->properties.format = (GstCudaVisionTensorFormat){ CUV_STORE_FLOAT32, .std = { 1, 1, 1 } };
  self->settings = self->properties;
  self->parent.properties.settings.direction = GST_VIDEO_ORIENTATION_AUTO;
  self->parent.settings = self->parent.properties.settings;
  self->mean_text = g_strdup ("0");
  self->std_text = g_strdup ("1");
  gst_cuda_vision_live_set_publish_func (&GST_CUDA_VISION_FILTER (self)->live, publish);
}
