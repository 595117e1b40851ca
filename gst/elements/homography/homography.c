/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahomography registers each frame to a reference, and attaches the motion. It matches a
 * detector's features if the stream has them, and otherwise works on the pixels alone.
 *
 *   gst-launch-1.0 videotestsrc horizontal-speed=2 num-buffers=30 ! cudavisionupload \
 *       ! cudahomography mode=previous ! cudavisionlog location=motion.jsonl ! fakesink
 */
#include "gst/common/properties.h"
#include "gst/core/array.h"
#include "gst/elements/elements.h"
#include "gst/elements/homography/element.h"
#include "gst/memory/memory.h"
#include "gst/meta/homography.h"

GST_DEBUG_CATEGORY (gst_cuda_vision_homography_debug);
#define GST_CAT_DEFAULT gst_cuda_vision_homography_debug
#define FIELD(member) offsetof (GstCudaVisionHomography, member)

#define NO_FEATURES                                                                          \
  "A frame has no features meta. Put cudasurf or cudasift upstream, after any element that " \
  "warps, scales, crops or flips"

/* The motion query is repeated after this many frames, since downstream's settings may change. A
 * stabiliser that locks the view is queried at every frame. */
#define NEEDS_QUERY_INTERVAL 32

G_DEFINE_TYPE (GstCudaVisionHomography, gst_cuda_vision_homography, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudahomography, "cudahomography", GST_RANK_NONE, gst_cuda_vision_homography_get_type ())

static gboolean
read_features (GstCudaVisionHomography *self, GstBuffer *buffer, GError **error)
{
  const GstVideoInfo *info = &self->parent.in.info;
  GstCudaVisionFeatureSet *frame = &self->images[CUV_ROLE_FRAME].set;
  GstCudaVisionFeatures features;
  const GstStructure *fields = gst_cuda_vision_features_get (buffer, info, &features);
  const char *cause;

  if (!fields) {
    cause = NO_FEATURES;
  } else if (features.descriptor_size == 0) {
    cause = "The features have no descriptors to match. Set descriptors=true on the detector";
  } else {
    gst_cuda_vision_feature_set_clear (frame);
    self->images[CUV_ROLE_FRAME].luma.levels = NULL;
    gst_cuda_vision_feature_set_read_size (frame, info, buffer);
    return gst_cuda_vision_feature_set_import (
               frame, &self->parent.session, &self->feature_allocators, &features, fields, error)
        && gst_cuda_vision_feature_set_read_lens (
            frame, &self->parent.in, &self->feature_allocators, buffer, error);
  }
  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, cause);
  return FALSE;
}

/* Skips a frame in system memory, rather than uploading it again. Only its features are used. */
static gboolean
read_pixels (GstCudaVisionHomography *self, GstBuffer *buffer, GError **error)
{
  GstCudaVisionReference *frame = &self->images[CUV_ROLE_FRAME];
  const GstCudaVisionLocation location =
      gst_cuda_vision_frame_locate (buffer, self->parent.session.device);

  return !self->format_is_readable
      || (location != GST_CUDA_VISION_LOCATION_DEVICE
          && location != GST_CUDA_VISION_LOCATION_NVCODEC)
      || gst_cuda_vision_luma_read (&frame->luma, &self->parent.in, buffer, &frame->set, error);
}

/* Their pyramids stay allocated for later frames. */
static void
release_unneeded_images (GstCudaVisionHomography *self)
{
  for (int role = 0; role < CUV_N_ROLES; role++) {
    if (!self->tracker.needs[role]) {
      gst_cuda_vision_feature_set_clear (&self->images[role].set);
      self->images[role].luma.levels = NULL;
    }
  }
}

/* Returns memory for a CuvLocalMotion, and the buffer that owns it. */
static CuvLocalMotion *
new_local_motion (GstBuffer **buffer)
{
  CuvLocalMotion *local = g_new0 (CuvLocalMotion, 1);

  *buffer = gst_buffer_new_wrapped (local, sizeof *local);
  return local;
}

/* Queues the flow from the frame to the one before, if a stabiliser can use it. */
static gboolean
queue_flow (GstCudaVisionHomography *self, gboolean *has_flow, GError **error)
{
  const CuvFlowJob job = { self->images[CUV_ROLE_FRAME].luma.levels,
    self->images[CUV_ROLE_REFERENCE].luma.levels, CUV_MATRIX_IDENTITY };

  *has_flow = self->needs.local_motion && self->tracker.needs[CUV_ROLE_REFERENCE]
      && self->tracker.mode != CUV_TRACK_IMAGE && !self->tracker.needs[CUV_ROLE_SKIPPED]
      && job.frame && job.reference && cuv_flow_suits (job.frame, job.reference);
  if (!*has_flow)
    return TRUE;
  if (!self->flow)
    self->flow = cuv_flow_new (self->parent.session.stream);
  return cuv_flow_queue (self->flow, &job, cuv_flow_begin (self->flow, error), error);
}

static gboolean
run_tracker (GstCudaVisionHomography *self, const CuvTrackSettings *settings, GstBuffer *flags,
    CuvTrackResult *result, GError **error)
{
  const GstCudaVisionFeatureSet *frame = &self->images[CUV_ROLE_FRAME].set;
  CuvTrackJob job = { .detector = &frame->settings, .settings = *settings };

  /* Only mode=previous can go on after the detector has changed. */
  if (self->tracker.mode != CUV_TRACK_PREVIOUS && self->tracker.needs[CUV_ROLE_REFERENCE]
      && !gst_cuda_vision_feature_set_check_comparable (
          frame, &self->images[CUV_ROLE_REFERENCE].set, error))
    return FALSE;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&self->parent.session, error);

  for (int role = 0; role < CUV_N_ROLES; role++) {
    const GstCudaVisionFeatureSet *set = &self->images[role].set;

    if (role == CUV_ROLE_FRAME || self->tracker.needs[role]) {
      job.image[role] = (CuvRegisterImage){ gst_cuda_vision_feature_set_open (set, &scope),
        self->images[role].luma.levels, set->size, gst_cuda_vision_feature_set_get_aspect (set) };
      job.is_comparable[role] = gst_cuda_vision_feature_set_check_comparable (frame, set, NULL);
    }
  }
  job.inlier_flags = gst_cuda_vision_scope_open_array (&scope, flags, CUV_ACCESS_WRITE);
  return gst_cuda_vision_scope_end (&scope,
      scope.ok
          && cuv_tracker_run (&self->tracker, self->parent.session.stream, &job, result, error));
}

/* The caller adds the reference's size and pixel aspect ratio. */
static GstCudaVisionRegistration
describe_result (GstCudaVisionHomography *self, const CuvTrackResult *result)
{
  const GstCudaVisionReferenceKind kind = self->tracker.mode != CUV_TRACK_PREVIOUS
      ? GST_CUDA_VISION_REFERENCE_FIXED
      : result->spans_gap ? GST_CUDA_VISION_REFERENCE_EARLIER
                          : GST_CUDA_VISION_REFERENCE_PREVIOUS;

  return (GstCudaVisionRegistration){ result->motion, .kind = kind,
    .is_weak = result->new_role == CUV_ROLE_SKIPPED, .sequence = ++self->n_frames };
}

static void
attach_result (GstCudaVisionHomography *self, const GstCudaVisionRegistration *registration,
    GstBuffer **buffer)
{
  const CuvHomographyResult *result = &registration->result;

  GST_LOG_OBJECT (self, "%s: %d matches, %d inliers, coverage %.2f, uncertainty %.2f px",
      result->valid ? "valid" : "lost", result->matches, result->inliers, result->coverage,
      result->uncertainty);

  /* This shares the memory, and copies no pixels. */
  *buffer = gst_buffer_make_writable (*buffer);
  gst_cuda_vision_homography_meta_set (*buffer, &self->parent.in.info, registration);

  GST_OBJECT_LOCK (self);
  const gboolean posts = self->settings.post_messages;
  GST_OBJECT_UNLOCK (self);

  if (posts) {
    GstStructure *fields = gst_structure_new_empty ("cudahomography");

    gst_cuda_vision_homography_meta_fill (fields, registration);
    gst_cuda_vision_filter_post_message (&self->parent, *buffer, fields);
  }
}

static void
update_mode (GstCudaVisionHomography *self, CuvTrackMode mode)
{
  if (self->tracker.mode != CUV_TRACK_IMAGE && self->tracker.mode != mode)
    cuv_tracker_restart (&self->tracker, mode);
}

/* Swaps the frame with the image whose role it takes. */
static void
keep_frame (GstCudaVisionHomography *self, CuvImageRole role)
{
  const GstCudaVisionReference frame = self->images[CUV_ROLE_FRAME];

  if (self->tracker.mode == CUV_TRACK_FIRST && role == CUV_ROLE_REFERENCE)
    GST_INFO_OBJECT (
        self, "a frame with %u features becomes the reference", frame.set.features.count);
  self->images[CUV_ROLE_FRAME] = self->images[role];
  self->images[role] = frame;
  release_unneeded_images (self);
}

/* Leaves `result` as it is while the pad has given no usable frame. */
static gboolean
register_frame (GstCudaVisionHomography *self, const GstCudaVisionHomographySettings *settings,
    GstBuffer *buffer, CuvTrackResult *result, GstBuffer **flags, GstBuffer **local, GError **error)
{
  const GstCudaVisionFeatureSet *frame = &self->images[CUV_ROLE_FRAME].set;
  const GstCudaVisionReference *reference = &self->images[CUV_ROLE_REFERENCE];
  gboolean has_flow;

  update_mode (self, settings->mode);
  if (cuv_tracker_hold (&self->tracker, &settings->tracking, frame->size, result))
    return TRUE;
  if (reference->tools
      && !gst_cuda_vision_homography_prepare_pad_frame (self, &frame->settings, error))
    return FALSE;
  if (reference->tools && !reference->is_prepared)
    return TRUE;

  /* Reading the pixels is queued before matching, so that it overlaps the detector's work. */
  if (settings->refine && !read_pixels (self, buffer, error))
    return FALSE;
  *flags = gst_cuda_vision_array_new (
      &self->parent.session, &self->flag_allocator, frame->features.count, 1, error);
  if (!*flags || !queue_flow (self, &has_flow, error)
      || !run_tracker (self, &settings->tracking, *flags, result, error)
      || (has_flow && !cuv_flow_wait (self->flow, error)))
    return FALSE;
  if (has_flow)
    cuv_flow_get_local_motion (self->flow, 0, new_local_motion (local));
  return TRUE;
}

static void
gst_cuda_vision_homography_reset (GstCudaVisionFilter *filter)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (filter);

  gst_cuda_vision_pixel_queue_flush (&self->pixels);
  cuv_tracker_interrupt (&self->tracker);
  release_unneeded_images (self);
}

static void
gst_cuda_vision_homography_configure (GstCudaVisionFilter *filter)
{
  GST_CUDA_VISION_HOMOGRAPHY (filter)->format_is_readable =
      gst_cuda_vision_luma_check_format (&filter->in, NULL);
}

static gboolean
match_features (GstCudaVisionHomography *self, const GstCudaVisionHomographySettings *settings,
    GstCudaVisionReferencePad *pad, GstBuffer **buffer, GError **error)
{
  const GstCudaVisionFeatureSet *frame = &self->images[CUV_ROLE_FRAME].set;

  gst_cuda_vision_homography_follow_pad (self, pad, *buffer);
  if (!read_features (self, *buffer, error)
      || (!pad && !gst_cuda_vision_homography_update_reference (self, &frame->settings, error)))
    return FALSE;

  if (gst_cuda_vision_timeline_advance (&self->timeline, *buffer, &self->parent.in.info).is_break)
    cuv_tracker_interrupt (&self->tracker);

  g_autoptr (GstBuffer) flags = NULL;
  g_autoptr (GstBuffer) local = NULL;
  CuvTrackResult tracked = { .motion.matrix = CUV_MATRIX_IDENTITY };
  const gboolean ok = register_frame (self, settings, *buffer, &tracked, &flags, &local, error);
  const GstCudaVisionFeatureSet *target = &self->images[tracked.target].set;
  GstCudaVisionRegistration registration = describe_result (self, &tracked);

  registration.reference = target->size;
  registration.reference_par_n = target->par_n;
  registration.reference_par_d = target->par_d;
  registration.inlier_flags = tracked.motion.valid && !tracked.is_held ? flags : NULL;
  registration.local_motion = local;
  keep_frame (self, tracked.new_role);
  if (ok)
    attach_result (self, &registration, buffer);
  return ok;
}

/* Takes ownership of the frame. `drain` outputs it. */
static gboolean
queue_pixels (GstCudaVisionHomography *self, const GstCudaVisionHomographySettings *settings,
    GstCudaVisionReferencePad *pad, GstBuffer **buffer, GError **error)
{
  GstCudaVisionFilter *filter = &self->parent;

  if (!gst_cuda_vision_homography_update_reference (self, NULL, error)
      || !gst_cuda_vision_mask_location_update (
          &self->mask.location, &filter->live, filter->session.stream, error))
    return FALSE;
  if (pad || self->tracker.mode == CUV_TRACK_IMAGE || !settings->refine) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "%s. %s needs features",
        NO_FEATURES, settings->refine ? "A reference other than a frame" : "refine=false");
    return FALSE;
  }
  if (!self->format_is_readable && !gst_cuda_vision_luma_check_format (&filter->in, error)) {
    g_prefix_error (error, "A frame has no features meta, and its pixels cannot be read: ");
    return FALSE;
  }
  update_mode (self, settings->mode);

  GST_OBJECT_LOCK (self);
  g_autoptr (GArray) exclude = gst_cuda_vision_mask_properties_get_exclude (&self->mask);
  GST_OBJECT_UNLOCK (self);

  const GstCudaVisionPixelJob job = { &self->tracker, settings->tracking,
    { .exclude = exclude, .image = self->mask.location.image },
    gst_cuda_vision_timeline_advance (&self->timeline, *buffer, &filter->in.info).is_break };

  return gst_cuda_vision_pixel_queue_push (&self->pixels, &filter->in, &job, buffer, error);
}

static void
query_downstream_needs (GstCudaVisionHomography *self)
{
  const gboolean is_locked = self->needs.local_motion && self->tracker.mode == CUV_TRACK_FIRST;

  if (self->n_inputs++ % NEEDS_QUERY_INTERVAL != 0 && !is_locked)
    return;
  self->needs = gst_cuda_vision_motion_query_ask (self->parent.out.pad);
  if (is_locked && self->needs.new_view)
    cuv_tracker_restart (&self->tracker, CUV_TRACK_FIRST);
}

static GstFlowReturn
gst_cuda_vision_homography_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (filter);

  GST_OBJECT_LOCK (self);
  const GstCudaVisionHomographySettings settings = self->settings;
  g_autoptr (GstCudaVisionReferencePad) pad = self->pad ? gst_object_ref (self->pad) : NULL;
  GST_OBJECT_UNLOCK (self);

  if (self->n_inputs == 0) {
    self->uses_features =
        gst_cuda_vision_features_get (*buffer, &filter->in.info, &(GstCudaVisionFeatures){ 0 })
        != NULL;
  }
  query_downstream_needs (self);
  return gst_cuda_vision_flow_from_result (
      (self->uses_features ? match_features : queue_pixels) (self, &settings, pad, buffer, error));
}

/* If downstream allows a delay, each frame is held until the next one is queued, so that the host
 * does not wait for the device. */
static GstFlowReturn
gst_cuda_vision_homography_drain (
    GstCudaVisionFilter *filter, gboolean all, GstBuffer **buffer, GError **error)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (filter);
  const gboolean delays =
      !all && self->needs.allows_delay && self->tracker.mode == CUV_TRACK_PREVIOUS;
  g_autoptr (GstBuffer) local = NULL;
  CuvPixelResult result;

  if (self->pixels.frames.length <= (delays ? CUV_MAX_QUEUED_FRAMES - 1 : 0))
    return GST_FLOW_OK;
  if (!gst_cuda_vision_pixel_queue_pop (&self->pixels, buffer, &result,
          self->needs.local_motion ? new_local_motion (&local) : NULL, error))
    return GST_FLOW_ERROR;
  if (!result.was_quick)
    GST_DEBUG_OBJECT (self, "the flow was not convincing, so features were used");

  GstCudaVisionRegistration registration = describe_result (self, &result.tracked);

  registration.reference = result.target_size;
  registration.reference_par_n = result.target_par_n;
  registration.reference_par_d = result.target_par_d;
  registration.local_motion = local;
  attach_result (self, &registration, buffer);
  return GST_FLOW_OK;
}

static void
gst_cuda_vision_homography_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (filter);

  gst_cuda_vision_reference_clear (&self->next);
  gst_cuda_vision_reference_clear (&self->displaced);
  gst_cuda_vision_bad_frames_clear (&self->bad_references);
  gst_cuda_vision_pixel_queue_clear (&self->pixels);
  gst_cuda_vision_mask_location_stop (&self->mask.location, GST_OBJECT (self));
  g_clear_pointer (&self->flow, cuv_flow_free);
  cuv_tracker_clear (&self->tracker);
  for (int role = 0; role < CUV_N_ROLES; role++)
    gst_cuda_vision_reference_clear (&self->images[role]);
  self->n_frames = self->n_inputs = 0;
  gst_cuda_vision_live_path_stop (&self->location, GST_OBJECT (self));
  self->timeline = (GstCudaVisionTimeline){ 0 };
  gst_cuda_vision_feature_allocators_clear (&self->feature_allocators);
  gst_cuda_vision_allocator_retire (&self->flag_allocator);
}

static gboolean
gst_cuda_vision_homography_start (GstCudaVisionFilter *filter, GError **error)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (filter);

  return gst_cuda_vision_homography_change_reference (self, NULL, error)
      && gst_cuda_vision_mask_location_update (&self->mask.location, &filter->live, NULL, error);
}

/* Takes `sample`. The old one is freed outside the lock, since that may wait for the device. */
static void
request_reference (GstCudaVisionHomography *self, const char *location, GstSample *sample)
{
  GST_OBJECT_LOCK (self);
  GstSample *old = self->sample;
  gst_cuda_vision_live_path_set (&self->location, location);
  self->sample = sample;
  GST_OBJECT_UNLOCK (self);

  g_clear_pointer (&old, gst_sample_unref);
}

static void
gst_cuda_vision_homography_set_reference (GstCudaVisionHomography *self, GstSample *sample)
{
  /* The sample is copied, since appsink refills its own once nobody else holds it. */
  request_reference (self, NULL, sample ? gst_sample_copy (sample) : NULL);
  g_object_notify (G_OBJECT (self), "reference-location");
}

static void
gst_cuda_vision_homography_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (object);
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  g_autoptr (GError) error = NULL;

  if (field == FIELD (location.value)) {
    request_reference (self, g_value_get_string (value), NULL);
    return;
  }
  gst_cuda_vision_live_begin_set (&self->parent.live);
  if (!gst_cuda_vision_mask_properties_set (
          &self->mask, G_STRUCT_MEMBER_P (self, field), value, &error))
    gst_cuda_vision_field_set (self, field, value);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, error);
}

static GstPad *
gst_cuda_vision_homography_request_new_pad (
    GstElement *element, GstPadTemplate *template, const char *name, const GstCaps *caps)
{
  GstCudaVisionHomography *self = GST_CUDA_VISION_HOMOGRAPHY (element);
  g_autoptr (GstPad) existing = gst_element_get_static_pad (element, "reference");

  if (existing)
    return NULL;

  GstCudaVisionReferencePad *pad =
      gst_cuda_vision_reference_pad_new (template, self->parent.in.pad);

  gst_element_add_pad (element, GST_PAD (pad));
  GST_OBJECT_LOCK (self);
  self->pad = pad;
  GST_OBJECT_UNLOCK (self);
  return GST_PAD (pad);
}

static void
gst_cuda_vision_homography_release_pad (GstElement *element, GstPad *pad)
{
  GST_OBJECT_LOCK (element);
  GST_CUDA_VISION_HOMOGRAPHY (element)->pad = NULL;
  GST_OBJECT_UNLOCK (element);

  gst_cuda_vision_reference_pad_detach (GST_CUDA_VISION_REFERENCE_PAD (pad));
  gst_element_remove_pad (element, pad);
}

/* The pad `reference` stops first, since the streaming thread may be waiting for it. */
static GstStateChangeReturn
gst_cuda_vision_homography_change_state (GstElement *element, GstStateChange transition)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "reference");

  if (pad && transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_pad_set_active (pad, FALSE);
  return GST_ELEMENT_CLASS (gst_cuda_vision_homography_parent_class)
      ->change_state (element, transition);
}

static void
gst_cuda_vision_homography_finalize (GObject *object)
{
  request_reference (GST_CUDA_VISION_HOMOGRAPHY (object), NULL, NULL);
  gst_cuda_vision_mask_properties_clear (&GST_CUDA_VISION_HOMOGRAPHY (object)->mask);
  G_OBJECT_CLASS (gst_cuda_vision_homography_parent_class)->finalize (object);
}

static void
gst_cuda_vision_homography_class_init (GstCudaVisionHomographyClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_homography_debug, "cudahomography", 0, "Registration");

  object_class->set_property = gst_cuda_vision_homography_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_homography_finalize;

  element_class->request_new_pad = gst_cuda_vision_homography_request_new_pad;
  element_class->release_pad = gst_cuda_vision_homography_release_pad;
  element_class->change_state = gst_cuda_vision_homography_change_state;

  filter_class->start = gst_cuda_vision_homography_start;
  filter_class->stop = gst_cuda_vision_homography_stop;
  filter_class->reset = gst_cuda_vision_homography_reset;
  filter_class->configure = gst_cuda_vision_homography_configure;
  filter_class->process = gst_cuda_vision_homography_process;
  filter_class->drain = gst_cuda_vision_homography_drain;

  gst_cuda_vision_homography_properties_install (
      object_class, FIELD (settings), FIELD (location.value));
  gst_cuda_vision_mask_properties_install (object_class, FIELD (mask));
  g_signal_new_class_handler ("set-reference", G_OBJECT_CLASS_TYPE (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cuda_vision_homography_set_reference),
      NULL, NULL, NULL, G_TYPE_NONE, 1, GST_TYPE_SAMPLE);

  /* Features may come on a frame of any format, but one whose pixels can be read is preferred. */
  gst_cuda_vision_filter_class_add_pads (filter_class,
      gst_caps_merge (
          gst_cuda_vision_caps_new_for_kernels (), gst_cuda_vision_caps_new_for_copies ()));
  gst_element_class_add_pad_template (element_class, gst_cuda_vision_reference_pad_new_template ());
  gst_element_class_set_static_metadata (element_class, "CUDA homography",
      "Filter/Analyzer/Video/Hardware",
      "Registers frames to a reference, and attaches the motion as GstCudaVisionHomographyMeta",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_homography_init (GstCudaVisionHomography *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_NONE;
  self->parent.in.deinterlaces = TRUE;
  self->settings = gst_cuda_vision_homography_defaults;
}
