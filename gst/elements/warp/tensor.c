/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudawarptensor is the warp with a network's input as its output.
 *
 *   gst-launch-1.0 videotestsrc num-buffers=1 ! cudavisionupload \
 *       ! cudawarptensor width=224 height=224 mean=0.485,0.456,0.406 std=0.229,0.224,0.225 \
 *       ! filesink location=tensor.f32
 */
#include "gst/core/tensor.h"
#include "gst/elements/elements.h"
#include "gst/elements/warp/warp.h"
#include "gst/memory/memory.h"

GST_DEBUG_CATEGORY_STATIC (tensor_debug);
#define GST_CAT_DEFAULT tensor_debug

G_DECLARE_FINAL_TYPE (GstCudaVisionWarpTensor, gst_cuda_vision_warp_tensor, GST,
    CUDA_VISION_WARP_TENSOR, GstCudaVisionWarp)

struct _GstCudaVisionWarpTensor {
  GstCudaVisionWarp parent;

  /* Under the object lock. */
  GstCudaVisionTensorProperties properties;
  CuvTensor settings; /* a copy from the end of the last g_object_set() that left them valid */

  /* For the streaming thread. */
  CuvTensor current; /* these always agree with the caps */
  GstAllocator *allocator;
};

#define FIELD(member) offsetof (GstCudaVisionWarpTensor, member)
#define DIRECTION FIELD (parent.properties.settings.direction)

G_DEFINE_TYPE (GstCudaVisionWarpTensor, gst_cuda_vision_warp_tensor, GST_TYPE_CUDA_VISION_WARP)
GST_ELEMENT_REGISTER_DEFINE (
    cudawarptensor, "cudawarptensor", GST_RANK_NONE, gst_cuda_vision_warp_tensor_get_type ())
#define PARENT_CLASS GST_CUDA_VISION_FILTER_CLASS (gst_cuda_vision_warp_tensor_parent_class)

static CuvTensor
copy_settings (GstCudaVisionWarpTensor *self)
{
  GST_OBJECT_LOCK (self);
  CuvTensor settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

CuvTensorFormat
gst_cuda_vision_warp_tensor_get_format (GstCudaVisionWarp *warp)
{
  return copy_settings (GST_CUDA_VISION_WARP_TENSOR (warp)).format;
}

static CuvTensor
get_tensor (GstCudaVisionWarpTensor *self)
{
  const GstVideoInfo *info = &GST_CUDA_VISION_FILTER (self)->out.info;

  return (CuvTensor){ self->current.format, { info->width, info->height }, 1 };
}

static void
gst_cuda_vision_warp_tensor_fixate (
    GstCudaVisionFilter *filter, const GstCaps *input, GstCaps **choices)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (filter);

  self->current = copy_settings (self);

  const CuvSize size = self->current.size;
  const gboolean is_gray = self->current.format.channels == CUV_TENSOR_GRAY;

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
  const CuvTensor tensor = get_tensor (self);
  GstCaps *caps =
      gst_cuda_vision_tensor_to_caps (&tensor, filter->out.info.fps_n, filter->out.info.fps_d);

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

static GstFlowReturn
gst_cuda_vision_warp_tensor_process (
    GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (filter);
  const CuvTensor settings = copy_settings (self);
  GstFlowReturn flow = GST_FLOW_OK;

  if (gst_cuda_vision_tensors_have_same_caps (&settings, &self->current))
    self->current = settings;
  else
    flow = gst_cuda_vision_filter_renegotiate (filter);
  return flow == GST_FLOW_OK ? PARENT_CLASS->process (filter, buffer, error) : flow;
}

static GstBuffer *
gst_cuda_vision_warp_tensor_acquire_output (GstCudaVisionWarp *warp, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (warp);
  const CuvTensor tensor = get_tensor (self);

  return gst_cuda_vision_tensor_new_buffer (
      &tensor, &warp->parent.session, &self->allocator, error);
}

static CuvImage
gst_cuda_vision_warp_tensor_open_output (
    GstCudaVisionWarp *warp, GstCudaVisionScope *scope, GstBuffer *output, CuvStore *store)
{
  CuvTensor tensor = get_tensor (GST_CUDA_VISION_WARP_TENSOR (warp));

  tensor.data = gst_cuda_vision_scope_open_array (scope, output, CUV_ACCESS_WRITE);
  return scope->ok ? cuv_tensor_get_image (&tensor, store) : (CuvImage){ 0 };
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
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&GST_CUDA_VISION_FILTER (self)->live);
  if (field == DIRECTION) {
    gst_cuda_vision_warp_properties_set (
        &self->parent.properties, field - FIELD (parent.properties), value, &error);
  } else {
    gst_cuda_vision_tensor_properties_set (
        &self->properties, field - FIELD (properties), value, &error);
  }
  gst_cuda_vision_live_end_set (&GST_CUDA_VISION_FILTER (self)->live, pspec, error);
}

static void
publish (GstObject *object, GError **error)
{
  GstCudaVisionWarpTensor *self = GST_CUDA_VISION_WARP_TENSOR (object);

  gst_cuda_vision_warp_publish (object, NULL);
  if (cuv_tensor_format_check (&self->properties.tensor.format, error))
    self->settings = self->properties.tensor;
}

static void
gst_cuda_vision_warp_tensor_finalize (GObject *object)
{
  gst_cuda_vision_tensor_properties_clear (&GST_CUDA_VISION_WARP_TENSOR (object)->properties);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
gst_cuda_vision_warp_tensor_class_init (GstCudaVisionWarpTensorClass *klass)
{
  static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_CUDA_VISION_TENSOR_CAPS));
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

  gst_cuda_vision_field_install (
      object_class, DIRECTION, gst_cuda_vision_new_direction_spec (GST_VIDEO_ORIENTATION_AUTO));
  gst_cuda_vision_tensor_properties_install (object_class, FIELD (properties), 0);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src_template);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA warp to a tensor",
      "Filter/Converter/Video/Tensor/Hardware",
      "Warps, scales, converts and normalises video into a neural network's input",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_warp_tensor_init (GstCudaVisionWarpTensor *self)
{
  gst_cuda_vision_tensor_properties_init (&self->properties, 0);
  self->settings = self->properties.tensor;
  self->parent.properties.settings.direction = GST_VIDEO_ORIENTATION_AUTO;
  self->parent.settings = self->parent.properties.settings;
  gst_cuda_vision_live_set_publish_func (&GST_CUDA_VISION_FILTER (self)->live, publish);
}
