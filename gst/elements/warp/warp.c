/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudawarpperspective warps each frame by a homography, to any size and format.
 *
 *   gst-launch-1.0 videotestsrc ! cudavisionupload \
 *       ! cudawarpperspective dst-quad="20%,10% 80%,10% 100%,90% 0%,90%" \
 *       ! cudavisiondownload ! videoconvert ! autovideosink
 */
#include "gst/elements/warp/warp.h"

#include "cuda/geometry/clip.h"
#include "cuda/render/warp/warp.h"
#include "gst/common/format.h"
#include "gst/core/caps.h"
#include "gst/core/fixate.h"
#include "gst/elements/elements.h"
#include "gst/meta/carry.h"
#include "gst/meta/lens-event.h"
#include "gst/meta/warp.h"

GST_DEBUG_CATEGORY_STATIC (warp_debug);
#define GST_CAT_DEFAULT warp_debug

G_DEFINE_TYPE_WITH_CODE (GstCudaVisionWarp, gst_cuda_vision_warp, GST_TYPE_CUDA_VISION_FILTER,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (
    cudawarpperspective, "cudawarpperspective", GST_RANK_NONE, gst_cuda_vision_warp_get_type ())

/* With use-meta, the placement's source is the reference. A fixed reference has no lens. */
static CuvFramePair
get_frame_pair (GstCudaVisionWarp *self, CuvSize frame, const CuvLens *lens)
{
  const GstVideoInfo *in = &self->parent.in.info, *out = &self->parent.out.info;
  const GstCudaVisionSteering *steering = &self->steering;

  return (CuvFramePair){
    .size = { steering->reference.width > 0 ? steering->reference : frame,
        { out->width, out->height } },
    .pixel_aspect = { steering->par_n > 0 ? (double) steering->par_n / steering->par_d
                                          : (double) in->par_n / in->par_d,
        (double) out->par_n / out->par_d },
    .chroma_block = { 1 << out->finfo->w_sub[1], 1 << out->finfo->h_sub[1] },
    .lens = steering->is_fixed ? (CuvLens){ 0 } : *lens,
    .direction = self->turn,
  };
}

/* `unsteered` is the solution as if the meta were the identity. */
static gboolean
find_solution (GstCudaVisionWarp *self, const CuvPlacement *placement, CuvSize frame,
    const CuvLensParams *lens_params, CuvSolvedPlacement *solution, CuvSolvedPlacement *unsteered,
    GError **error)
{
  const CuvLens lens = *cuv_lens_cache_get (&self->lens_cache, lens_params);
  const CuvFramePair frames = get_frame_pair (self, frame, &lens);
  CuvMap *map = &solution->map;
  const double *m = map->matrix.m;
  g_autoptr (GError) cause = NULL;

  if (!gst_cuda_vision_last_placement_solve (
          &self->last_good, &self->parent.live, placement, &frames, solution, error))
    return FALSE;

  if (solution->side_is_doubtful && !self->warned_of_horizon) {
    self->warned_of_horizon = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("The horizon of the matrix crosses the input, and the wrong side of it may be shown. Set "
         "visible-point to a point of the input that should be seen"),
        (NULL));
  }

  if (self->steering.reference.width > 0) {
    *unsteered = *solution;
    map->input = frame;
    map->lens = lens;
    map->matrix = cuv_matrix_chain (&map->matrix, &self->steering.map);
    if (!cuv_matrix_check (&map->matrix, &cause)) {
      return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
          "The homography meta does not combine with the matrix or quads: %s", cause->message);
    }
    solution->has_clean_edges = !placement->use_matrix && cuv_map_stays_in_input (map);
    solution->needs_outline = FALSE;
    map->mesh.nodes = cuv_mesh_exists (&self->steering.mesh) ? &self->steering.mesh : NULL;
  }
  GST_LOG_OBJECT (self, "output to input: %g %g %g, %g %g %g, %g %g %g", m[0], m[1], m[2], m[3],
      m[4], m[5], m[6], m[7], m[8]);

  GST_OBJECT_LOCK (self);
  self->properties.placement_props.sizes[CUV_SIDE_SRC] =
      cuv_direction_turn_size (self->turn, frames.size[CUV_SIDE_SRC]);
  self->properties.placement_props.sizes[CUV_SIDE_DST] = map->output;
  self->map = *map;
  if (map->mesh.nodes) {
    self->mesh = *map->mesh.nodes;
    self->map.mesh.nodes = &self->mesh;
  }
  self->has_map = TRUE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static GstBuffer *
gst_cuda_vision_warp_acquire_output (GstCudaVisionWarp *self, GError **error)
{
  return gst_cuda_vision_port_acquire (&self->parent.out, error);
}

static CuvImage
gst_cuda_vision_warp_open_output (
    GstCudaVisionWarp *self, GstCudaVisionScope *scope, GstBuffer *output, CuvStore *store)
{
  return gst_cuda_vision_scope_open_frame (scope, output, &self->parent.out.info, CUV_ACCESS_WRITE);
}

/* Letterbox bars around a stabilised picture are warped without the correction, so that they stay
 * still. */
static gboolean
render (GstCudaVisionWarp *self, const CuvImage *dst, const CuvImage *src,
    const CuvWarpParams *sampling, const CuvSolvedPlacement *solution,
    const CuvSolvedPlacement *unsteered, GError **error)
{
  const CuvSize bars = self->steering.bars;
  CuvStream *stream = self->parent.session.stream;
  CuvWarpParams params = cuv_solved_placement_get_params (solution, sampling);
  CuvBounds window = { bars.width - 0.5, bars.height - 0.5, src->width - 0.5 - bars.width,
    src->height - 0.5 - bars.height };

  if (!cuv_warp_place_mesh (stream, &params.map, &self->mesh_memory, error))
    return FALSE;
  if ((bars.width == 0 && bars.height == 0)
      || !cuv_map_move_box (&unsteered->map, CUV_MAP_TO_OUTPUT, &window))
    return cuv_warp (stream, dst, src, &params, &self->scratch, error);

  const CuvWarpParams outside = cuv_solved_placement_get_params (unsteered, sampling);

  return cuv_warp_with_window (stream, dst, src, &params, &outside, window, &self->scratch, error);
}

static gboolean
warp_frame (GstCudaVisionWarp *self, const GstCudaVisionWarpSettings *settings, GstBuffer **buffer,
    GError **error)
{
  const GstCudaVisionWarpClass *klass = GST_CUDA_VISION_WARP_GET_CLASS (self);
  GstCudaVisionFilter *filter = &self->parent;
  const GstVideoRectangle visible =
      gst_cuda_vision_format_get_visible_region (&filter->in.info, *buffer);
  CuvSolvedPlacement solution, unsteered;
  CuvLensParams lens;

  if (!gst_cuda_vision_lens_find (filter->in.pad, *buffer, &filter->in.info, &lens, error)
      || !gst_cuda_vision_port_import (&filter->in, buffer, error)
      || !find_solution (self, &settings->placement, (CuvSize){ visible.w, visible.h }, &lens,
          &solution, &unsteered, error))
    return FALSE;

  g_autoptr (GstBuffer) output = klass->acquire_output (self, error);

  if (!output)
    return FALSE;

  CuvWarpParams sampling = settings->params;
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&filter->session, error);
  CuvImage src =
      gst_cuda_vision_scope_open_frame (&scope, *buffer, &filter->in.info, CUV_ACCESS_READ);
  CuvImage dst = klass->open_output (self, &scope, output, &sampling.store);

  src.peak_nits = GST_CUDA_VISION_FILTER (self)->in.peak_nits;

  gboolean queued = scope.ok && render (self, &dst, &src, &sampling, &solution, &unsteered, error);

  if (!gst_cuda_vision_scope_end (&scope, queued))
    return FALSE;

  gst_cuda_vision_carry_through_warp (
      output, &filter->out.info, *buffer, &filter->in.info, &solution.map);
  GST_BUFFER_FLAG_UNSET (output, GST_CUDA_VISION_INTERLACING_FLAGS);
  gst_cuda_vision_warp_meta_set (output, &filter->out.info, &solution.map, &lens);
  gst_buffer_replace (buffer, output);
  return TRUE;
}

/* Returns FALSE if the frame is to be dropped. */
static gboolean
steer (GstCudaVisionWarp *self, const GstCudaVisionWarpSettings *settings, GstBuffer *buffer)
{
  gboolean is_first = self->steering.frame.width == 0;

  if (!settings->use_meta) {
    self->steering = (GstCudaVisionSteering){ 0 };
    return TRUE;
  }

  gboolean keeps = gst_cuda_vision_steering_update (
      &self->steering, buffer, &self->parent.in.info, settings->on_lost);

  if (is_first && self->steering.reference.width == 0) {
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("use-meta is set, but a frame has no homography meta. Put cudahomography upstream"),
        (NULL));
  }
  return keeps;
}

/* Whether the orientation has just swapped the axes, or the reference has changed to a size or
 * pixel aspect ratio that the output does not have. */
static gboolean
needs_new_caps (GstCudaVisionWarp *self, const GstCudaVisionSteering *before, gboolean was_on_side)
{
  const GstCudaVisionSteering *now = &self->steering;
  const GstVideoInfo *out = &self->parent.out.info;
  const gboolean is_on_side = cuv_direction_swaps_axes (self->turn);
  const CuvSize size = cuv_direction_turn_size (self->turn, now->reference);

  if (is_on_side != was_on_side
      || (!cuv_size_equal (now->reference, before->reference)
          && !cuv_size_equal (size, (CuvSize){ out->width, out->height })))
    return TRUE;
  return (now->par_n != before->par_n || now->par_d != before->par_d)
      && (is_on_side || now->par_n != out->par_n || now->par_d != out->par_d);
}

static GstCudaVisionWarpSettings
get_settings (GstCudaVisionWarp *self)
{
  GST_OBJECT_LOCK (self);
  GstCudaVisionWarpSettings settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

static GstFlowReturn
gst_cuda_vision_warp_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);
  const GstCudaVisionWarpSettings settings = get_settings (self);
  const GstCudaVisionSteering before = self->steering, *now = &self->steering;
  const gboolean was_on_side = cuv_direction_swaps_axes (self->turn);
  gboolean keeps = steer (self, &settings, *buffer);

  self->turn =
      gst_cuda_vision_orientation_update (&self->orientation, &filter->parent, settings.direction);

  /* The tag describes the frames. A fixed reference of another size is an image, which is upright.
   */
  if (settings.direction == GST_VIDEO_ORIENTATION_AUTO && now->is_fixed
      && !cuv_size_equal (now->reference, now->frame))
    self->turn = CUV_DIRECTION_IDENTITY;

  /* The reference's size comes with a frame and the orientation tag after the caps, so the output's
   * caps may have to change here. */
  if (needs_new_caps (self, &before, was_on_side)) {
    GST_DEBUG_OBJECT (self,
        "renegotiating for turn %d and a reference of %dx%d with pixels of %d/%d", self->turn,
        now->reference.width, now->reference.height, now->par_n, now->par_d);

    GstFlowReturn flow = gst_cuda_vision_filter_renegotiate (filter);

    if (flow != GST_FLOW_OK)
      return flow;
  }
  if (!keeps) {
    GST_DEBUG_OBJECT (self, "dropping a frame without a valid homography");
    return GST_CUDA_VISION_FLOW_DROPPED;
  }
  return gst_cuda_vision_flow_from_result (warp_frame (self, &settings, buffer, error));
}

static void
gst_cuda_vision_warp_fixate (GstCudaVisionFilter *filter, const GstCaps *input, GstCaps **choices)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);
  const GstCudaVisionSteering *steering = &self->steering;
  CuvSize size = steering->reference;
  int par_n = steering->par_n, par_d = steering->par_d;
  GstVideoInfo in;

  /* From the first frame on, `process` sets the turn. */
  if (!self->has_map)
    self->turn =
        gst_cuda_vision_orientation_resolve (&self->orientation, get_settings (self).direction);

  const gboolean is_on_side = cuv_direction_swaps_axes (self->turn);

  if (is_on_side && gst_cuda_vision_format_parse_caps (&in, input)) {
    if (size.width == 0)
      size = (CuvSize){ in.width, in.height };
    if (par_n == 0 && in.par_n != in.par_d) {
      par_n = in.par_n;
      par_d = in.par_d;
    }
  }

  size = cuv_direction_turn_size (self->turn, size);
  if (size.width > 0)
    gst_cuda_vision_fixate_prefer_size (choices, size.width, size.height);
  if (par_n > 0) {
    gst_cuda_vision_caps_prefer (choices, "pixel-aspect-ratio", GST_TYPE_FRACTION,
        is_on_side ? par_d : par_n, is_on_side ? par_n : par_d, NULL);
  }
}

static void
gst_cuda_vision_warp_edit_event (GstCudaVisionFilter *filter, GstEvent **event)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);

  if (GST_EVENT_TYPE (*event) == GST_EVENT_TAG)
    gst_cuda_vision_orientation_update (
        &self->orientation, &filter->parent, get_settings (self).direction);
  if (GST_EVENT_IS_SERIALIZED (*event))
    gst_cuda_vision_orientation_edit_event (&self->orientation, event);
}

static void
gst_cuda_vision_warp_configure (GstCudaVisionFilter *filter)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);
  const GstVideoInfo *in = &filter->in.info, *out = &filter->out.info;

  GST_INFO_OBJECT (self, "from %s %dx%d to %s %dx%d", GST_VIDEO_INFO_NAME (in), in->width,
      in->height, GST_VIDEO_INFO_NAME (out), out->width, out->height);
}

static gboolean
gst_cuda_vision_warp_map_pointer (GstCudaVisionFilter *filter, CuvPoint *position)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);

  GST_OBJECT_LOCK (self);
  gboolean visible = !self->has_map
      || ((!self->map.clips || cuv_quad_contains (&self->map.clip, *position))
          && cuv_map_move_point (&self->map, CUV_MAP_TO_INPUT, position));
  GST_OBJECT_UNLOCK (self);
  return visible;
}

static void
gst_cuda_vision_warp_reset (GstCudaVisionFilter *filter)
{
  gst_cuda_vision_steering_flush (&GST_CUDA_VISION_WARP (filter)->steering);
}

static gboolean
gst_cuda_vision_warp_start (GstCudaVisionFilter *filter, GError **error)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);

  self->last_good = (GstCudaVisionLastPlacement){ get_settings (self).placement };
  return cuv_placement_check (&self->last_good.placement, error);
}

static void
gst_cuda_vision_warp_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (filter);

  GST_OBJECT_LOCK (self);
  self->properties.placement_props.sizes[CUV_SIDE_SRC] =
      self->properties.placement_props.sizes[CUV_SIDE_DST] = (CuvSize){ 0 };
  self->has_map = FALSE;
  GST_OBJECT_UNLOCK (self);

  if (self->scratch || self->mesh_memory)
    cuv_stream_wait (filter->session.stream, NULL);
  g_clear_pointer (&self->scratch, cuv_block_free);
  g_clear_pointer (&self->mesh_memory, cuv_block_free);
  self->steering = (GstCudaVisionSteering){ 0 };
  self->orientation = (GstCudaVisionOrientation){ 0 };
  self->warned_of_horizon = FALSE;
}

static void
gst_cuda_vision_warp_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (object);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->parent.live);
  gst_cuda_vision_warp_properties_set (&self->properties, field, value, &error);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, error);
}

static void
gst_cuda_vision_warp_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);

  GST_OBJECT_LOCK (object);
  gst_cuda_vision_warp_properties_get (&GST_CUDA_VISION_WARP (object)->properties, field, value);
  GST_OBJECT_UNLOCK (object);
}

void
gst_cuda_vision_warp_publish (GstObject *object, GError **error)
{
  GstCudaVisionWarp *self = GST_CUDA_VISION_WARP (object);

  self->settings = self->properties.settings;
}

static void
gst_cuda_vision_warp_finalize (GObject *object)
{
  gst_cuda_vision_warp_properties_clear (&GST_CUDA_VISION_WARP (object)->properties);
  G_OBJECT_CLASS (gst_cuda_vision_warp_parent_class)->finalize (object);
}

static void
gst_cuda_vision_warp_class_init (GstCudaVisionWarpClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (warp_debug, "cudawarpperspective", 0, "The perspective warp");

  object_class->set_property = gst_cuda_vision_warp_set_property;
  object_class->get_property = gst_cuda_vision_warp_get_property;
  object_class->finalize = gst_cuda_vision_warp_finalize;
  gst_cuda_vision_live_class_init (object_class);

  filter_class->preferred_memory = GST_CUDA_VISION_CAPS_OURS;
  filter_class->start = gst_cuda_vision_warp_start;
  filter_class->stop = gst_cuda_vision_warp_stop;
  filter_class->reset = gst_cuda_vision_warp_reset;
  filter_class->fixate = gst_cuda_vision_warp_fixate;
  filter_class->configure = gst_cuda_vision_warp_configure;
  filter_class->process = gst_cuda_vision_warp_process;
  filter_class->edit_event = gst_cuda_vision_warp_edit_event;
  filter_class->map_pointer = gst_cuda_vision_warp_map_pointer;

  klass->acquire_output = gst_cuda_vision_warp_acquire_output;
  klass->open_output = gst_cuda_vision_warp_open_output;

  gst_cuda_vision_warp_properties_install (object_class);
  gst_cuda_vision_filter_class_add_pads (filter_class, gst_cuda_vision_caps_new_for_kernels ());
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA perspective warp",
      "Filter/Effect/Video/Hardware",
      "Warps video by a matrix or between two quads, and converts its size and format",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_warp_init (GstCudaVisionWarp *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_NEW_FRAME;
  self->parent.in.deinterlaces = TRUE;
  gst_cuda_vision_warp_properties_init (&self->properties);
  self->settings = self->properties.settings;
  gst_cuda_vision_live_set_publish_func (&self->parent.live, gst_cuda_vision_warp_publish);
}
