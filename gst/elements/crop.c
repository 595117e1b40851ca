/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudacroptensor makes one tensor of a frame's regions, for a second network.
 *
 *   gst-launch-1.0 videotestsrc num-buffers=1 ! cudavisionupload \
 *       ! cudacroptensor regions="0,0,50%,100% 50%,0,50%,100%" batch-size=2 width=112 height=112 \
 *       ! filesink location=crops.f32
 */
#include "cuda/placement/crops.h"
#include "cuda/text/numbers.h"
#include "cuda/text/refuse.h"
#include "gst/core/batch-properties.h"
#include "gst/core/filter.h"
#include "gst/core/orientation.h"
#include "gst/core/region-choice.h"
#include "gst/core/scope.h"
#include "gst/elements/elements.h"
#include "gst/memory/memory.h"
#include "gst/meta/batch.h"
#include "gst/meta/lens-event.h"

#define FIELD(member) offsetof (GstCudaVisionCrop, member)

#define DEFAULT_SIDE 224
#define DEFAULT_BATCH_SIZE 32

/* A frame whose regions are being cropped, a batch at a time. */
typedef struct {
  GstBuffer *frame; /* NULL if there is none */
  GArray *regions, *quads;
  guint next;
  CuvCropping cropping;
  CuvLens lens;
} Work;

G_DECLARE_FINAL_TYPE (
    GstCudaVisionCrop, gst_cuda_vision_crop, GST, CUDA_VISION_CROP, GstCudaVisionFilter)

struct _GstCudaVisionCrop {
  GstCudaVisionFilter parent;

  /* Under the object lock. `settings` is from the end of the last valid g_object_set(). */
  GstCudaVisionBatchProperties properties;
  GstCudaVisionRegionChoice choice;
  char *template_text;
  CuvTemplate template;
  GstCudaVisionBatchSettings settings;

  /* For the streaming thread. */
  GstCudaVisionBatchSettings current; /* these always agree with the caps */
  GstCudaVisionOrientation orientation;
  CuvLensCache lens_cache;
  Work work;
  CuvBatcher *batcher;
  GstAllocator *allocator;
};

G_DEFINE_TYPE (GstCudaVisionCrop, gst_cuda_vision_crop, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudacroptensor, "cudacroptensor", GST_RANK_NONE, gst_cuda_vision_crop_get_type ())

static GstCudaVisionBatchSettings
copy_settings (GstCudaVisionCrop *self)
{
  GST_OBJECT_LOCK (self);
  const GstCudaVisionBatchSettings settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

static GstCaps *
gst_cuda_vision_crop_describe_output (GstCudaVisionFilter *filter)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (filter);

  self->current = copy_settings (self);
  gst_cuda_vision_allocator_retire (&self->allocator);
  return gst_cuda_vision_tensor_to_caps (
      &self->current.tensor, filter->out.info.fps_n, filter->out.info.fps_d);
}

static void
gst_cuda_vision_crop_reset (GstCudaVisionFilter *filter)
{
  Work *work = &GST_CUDA_VISION_CROP (filter)->work;

  gst_clear_buffer (&work->frame);
  g_clear_pointer (&work->regions, g_array_unref);
  g_clear_pointer (&work->quads, g_array_unref);
}

static CuvCropQuad
find_quad (const CuvCropping *cropping, const CuvTemplate *template, GstCudaVisionRegion region,
    GstVideoRectangle visible)
{
  const CuvBounds b = region.box;
  CuvPoint landmarks[CUV_MAX_LANDMARKS];

  region.box = (CuvBounds){ b.left - visible.x, b.top - visible.y, b.right - visible.x,
    b.bottom - visible.y };
  if (template->count > 0
      && (int) gst_cuda_vision_region_get_landmarks (&region, landmarks) == template->count)
    return cuv_crop_quad_from_landmarks (cropping, template, landmarks);

  const CuvQuad corners = gst_cuda_vision_region_get_corners (&region);

  return cuv_crop_quad_from_corners (cropping, &corners);
}

/* Finds the frame's regions and their quads. */
static void
plan_work (GstCudaVisionCrop *self, GstBuffer *frame, CuvDirection direction)
{
  const GstVideoInfo *info = &self->parent.in.info;
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, frame);
  Work *work = &self->work;

  GST_OBJECT_LOCK (self);
  g_auto (GstCudaVisionRegionChoice) choice = gst_cuda_vision_region_choice_copy (&self->choice);
  const CuvTemplate template = self->template;
  GST_OBJECT_UNLOCK (self);

  work->next = 0;
  work->cropping = (CuvCropping){ { visible.w, visible.h }, self->current.tensor.size,
    (double) info->par_n / info->par_d, self->current.fit, choice.margin };
  cuv_cropping_set_direction (&work->cropping, direction);
  work->regions = gst_cuda_vision_region_choice_find (&choice, frame, visible);
  work->quads = g_array_sized_new (FALSE, FALSE, sizeof (CuvCropQuad), work->regions->len);
  g_array_set_size (work->quads, work->regions->len);
  for (guint i = 0; i < work->regions->len; i++) {
    g_array_index (work->quads, CuvCropQuad, i) = find_quad (
        &work->cropping, &template, g_array_index (work->regions, GstCudaVisionRegion, i), visible);
  }
}

/* Takes the frame. `drain` then makes its batches. */
static GstFlowReturn
gst_cuda_vision_crop_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (filter);
  const GstCudaVisionBatchSettings settings = copy_settings (self);
  CuvLensParams lens;

  gst_cuda_vision_crop_reset (filter);
  if (gst_cuda_vision_tensors_have_same_caps (&settings.tensor, &self->current.tensor)) {
    self->current = settings;
  } else {
    const GstFlowReturn flow = gst_cuda_vision_filter_renegotiate (filter);

    if (flow != GST_FLOW_OK)
      return flow;
  }

  if (!gst_cuda_vision_lens_find (filter->in.pad, *buffer, &filter->in.info, &lens, error)
      || !gst_cuda_vision_port_import (&filter->in, buffer, error))
    return GST_FLOW_ERROR;
  plan_work (self, *buffer,
      gst_cuda_vision_orientation_update (&self->orientation, &filter->parent, settings.direction));
  if (self->work.regions->len == 0)
    return GST_CUDA_VISION_FLOW_DROPPED;

  self->work.lens = *cuv_lens_cache_get (&self->lens_cache, &lens);
  self->work.frame = g_steal_pointer (buffer);
  return GST_FLOW_OK;
}

static void
add_meta (GstBuffer *output, const Work *work, const CuvMap *maps, guint count, guint size)
{
  g_autoptr (GArray) slots = g_array_set_size (gst_cuda_vision_slots_new (count), count);

  for (guint i = 0; i < count; i++) {
    const guint index = work->next + i;
    const GstCudaVisionRegion *region = &g_array_index (work->regions, GstCudaVisionRegion, index);

    g_array_index (slots, GstCudaVisionSlot, i) = (GstCudaVisionSlot){ -1, (int) index,
      region->label, region->id, GST_BUFFER_PTS (work->frame), NULL, maps[i] };
  }
  gst_cuda_vision_batch_meta_add (output, slots, size);
}

static GstBuffer *
make_batch (GstCudaVisionCrop *self, GError **error)
{
  GstCudaVisionFilter *filter = &self->parent;
  Work *work = &self->work;
  CuvTensor tensor = self->current.tensor;
  const guint count = MIN (work->regions->len - work->next, (guint) tensor.n_slots);
  g_autofree CuvMap *maps = g_new (CuvMap, count);
  g_autoptr (GstBuffer) output =
      gst_cuda_vision_tensor_new_buffer (&tensor, &filter->session, &self->allocator, error);

  if (!output)
    return NULL;
  if (!self->batcher)
    self->batcher = cuv_batcher_new (filter->session.stream);

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&filter->session, error);
  CuvWarpJob job = { gst_cuda_vision_scope_open_frame (
                         &scope, work->frame, &filter->in.info, CUV_ACCESS_READ),
    self->current.sampling };

  job.image.peak_nits = filter->in.peak_nits;
  job.params.map.lens = work->lens;
  tensor.data = gst_cuda_vision_scope_open_array (&scope, output, CUV_ACCESS_WRITE);
  if (!gst_cuda_vision_scope_end (&scope,
          scope.ok
              && cuv_crop (self->batcher, &tensor, &job, &work->cropping,
                  &g_array_index (work->quads, CuvCropQuad, work->next), (int) count, maps, error)))
    return NULL;

  gst_buffer_copy_into (output, work->frame, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (work->next == 0 && GST_BUFFER_IS_DISCONT (work->frame))
    GST_BUFFER_FLAG_SET (output, GST_BUFFER_FLAG_DISCONT);
  add_meta (output, work, maps, count, tensor.n_slots);
  work->next += count;
  return g_steal_pointer (&output);
}

static GstFlowReturn
gst_cuda_vision_crop_drain (
    GstCudaVisionFilter *filter, gboolean all, GstBuffer **buffer, GError **error)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (filter);

  if (!self->work.frame)
    return GST_FLOW_OK;

  GstBuffer *batch = make_batch (self, error);

  /* After a failure, return the input frame, so that the base class can send a gap in its place. */
  *buffer = batch ? batch : g_steal_pointer (&self->work.frame);
  if (!batch || self->work.next == self->work.regions->len)
    gst_cuda_vision_crop_reset (filter);
  return gst_cuda_vision_flow_from_result (batch != NULL);
}

static void
gst_cuda_vision_crop_edit_event (GstCudaVisionFilter *filter, GstEvent **event)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (filter);

  if (GST_EVENT_TYPE (*event) == GST_EVENT_TAG)
    gst_cuda_vision_orientation_update (
        &self->orientation, &filter->parent, copy_settings (self).direction);
  if (GST_EVENT_IS_SERIALIZED (*event))
    gst_cuda_vision_orientation_edit_event (&self->orientation, event);
}

static void
gst_cuda_vision_crop_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (filter);

  gst_cuda_vision_crop_reset (filter);
  g_clear_pointer (&self->batcher, cuv_batcher_free);
  gst_cuda_vision_allocator_retire (&self->allocator);
  self->orientation = (GstCudaVisionOrientation){ 0 };
}

static gboolean
parse_template (CuvTemplate *template, const char *text, GError **error)
{
  double numbers[2 * CUV_MAX_LANDMARKS];
  guint count = 0;

  if (text && *text
      && !cuv_numbers_parse_up_to (text, G_N_ELEMENTS (numbers), numbers, NULL, &count, error))
    return FALSE;
  if (count % 2 == 1)
    return REFUSE (error, "expected x and y of each point but found %u numbers", count);
  return cuv_template_set (template, numbers, (int) count / 2, error);
}

static void
gst_cuda_vision_crop_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (object);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->parent.live);
  if (field < FIELD (choice))
    gst_cuda_vision_batch_properties_set (
        &self->properties, field - FIELD (properties), value, &error);
  else if (field != FIELD (template_text))
    gst_cuda_vision_region_choice_set (&self->choice, field - FIELD (choice), value, &error);
  else if (parse_template (&self->template, g_value_get_string (value), &error))
    gst_cuda_vision_field_set (self, field, value);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, error);
}

static void
publish (GstObject *object, GError **error)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (object);

  gst_cuda_vision_batch_properties_publish (&self->properties, &self->settings, error);
}

static void
gst_cuda_vision_crop_finalize (GObject *object)
{
  GstCudaVisionCrop *self = GST_CUDA_VISION_CROP (object);

  gst_cuda_vision_tensor_properties_clear (&self->properties.tensor);
  gst_cuda_vision_region_choice_clear (&self->choice);
  g_free (self->template_text);
  G_OBJECT_CLASS (gst_cuda_vision_crop_parent_class)->finalize (object);
}

static void
gst_cuda_vision_crop_class_init (GstCudaVisionCropClass *klass)
{
  static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_CUDA_VISION_TENSOR_CAPS));
  g_autoptr (GstCaps) sink_caps = gst_cuda_vision_caps_new_for_kernels ();
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  object_class->set_property = gst_cuda_vision_crop_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_crop_finalize;
  gst_cuda_vision_live_class_init (object_class);

  filter_class->stop = gst_cuda_vision_crop_stop;
  filter_class->reset = gst_cuda_vision_crop_reset;
  filter_class->describe_output = gst_cuda_vision_crop_describe_output;
  filter_class->process = gst_cuda_vision_crop_process;
  filter_class->drain = gst_cuda_vision_crop_drain;
  filter_class->edit_event = gst_cuda_vision_crop_edit_event;

  gst_cuda_vision_region_choice_install (object_class, FIELD (choice));
  gst_cuda_vision_field_install (object_class, FIELD (template_text),
      g_param_spec_string ("template", "Template",
          "2 to 128 points x,y of the crop. A region with as many landmarks is turned, scaled and "
          "moved onto them",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (properties.tensor.tensor.n_slots),
      g_param_spec_int ("batch-size", "Batch size",
          "N of the tensor. A frame with more regions gives more buffers", 1, CUV_MAX_BATCH_SIZE,
          DEFAULT_BATCH_SIZE, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_batch_properties_install (object_class, FIELD (properties), DEFAULT_SIDE);

  gst_cuda_vision_filter_class_add_sink_pad (filter_class, sink_caps);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src_template);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA crops to a tensor",
      "Filter/Converter/Video/Tensor/Hardware",
      "Crops, aligns and normalises a frame's regions into a neural network's input",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_crop_init (GstCudaVisionCrop *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_NEW_FRAME;
  self->parent.in.deinterlaces = TRUE;
  gst_cuda_vision_batch_properties_init (&self->properties, DEFAULT_SIDE);
  self->properties.tensor.tensor.n_slots = DEFAULT_BATCH_SIZE;
  publish (GST_OBJECT (self), NULL);
  gst_cuda_vision_live_set_publish_func (&self->parent.live, publish);
}
