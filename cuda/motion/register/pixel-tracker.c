/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-flow and stabilize-cases. */
#include "cuda/motion/register/pixel-tracker.h"

#include "cuda/features/luma/pyramid.h"
#include "cuda/motion/align/align.h"
#include "cuda/runtime/scratch.h"

/* The features only have to propose a motion, which the pixels then refine. An image with at most
 * MAX_UPSCALED_PIXELS is doubled first, since it would have too few. */
#define MAX_FEATURES 2000
#define MAX_UPSCALED_PIXELS 120000

/* The queued frames, the reference and a skipped frame. */
#define N_SLOTS (CUV_MAX_QUEUED_FRAMES + CUV_N_ROLES - 1)

/* One frame's data. Each slot has its own graph, whose arguments then hardly change. */
typedef struct Slot {
  CuvPyramid *pyramid, *ideal_pyramid;
  CuvFlow *flow;
  CuvBlock *feature_memory;

  CuvSize size; /* before it was reduced */
  int halvings, par_n, par_d;
  CuvRegisterImage image;
  gboolean has_features, has_lens, follows_break;
  CuvTrackSettings settings;
  const struct Slot *flow_target; /* NULL if no flow was queued */
} Slot;

struct CuvPixelTracker {
  CuvStream *stream;
  CuvTracker *tracker;
  CuvDetector *detector; /* made when first needed */
  CuvLensCache lens_cache;

  Slot slots[N_SLOTS];
  Slot *role[CUV_N_ROLES]; /* an entry is valid only while the tracker `needs` that role */
  Slot *queued[CUV_MAX_QUEUED_FRAMES];
  int n_queued;
};

CuvPixelTracker *
cuv_pixel_tracker_new (CuvStream *stream, CuvTracker *tracker)
{
  CuvPixelTracker *self = g_new0 (CuvPixelTracker, 1);

  self->stream = stream;
  self->tracker = tracker;
  for (Slot *slot = self->slots; slot < self->slots + N_SLOTS; slot++)
    *slot = (Slot){ cuv_pyramid_new (stream), cuv_pyramid_new (stream), cuv_flow_new (stream) };
  return self;
}

void
cuv_pixel_tracker_free (CuvPixelTracker *self)
{
  for (Slot *slot = self->slots; slot < self->slots + N_SLOTS; slot++) {
    cuv_flow_free (slot->flow);
    cuv_pyramid_free (slot->pyramid);
    cuv_pyramid_free (slot->ideal_pyramid);
    g_clear_pointer (&slot->feature_memory, cuv_block_free);
  }
  g_clear_pointer (&self->detector, cuv_detector_free);
  g_free (self);
}

void
cuv_pixel_tracker_flush (CuvPixelTracker *self)
{
  self->n_queued = 0;
}

static Slot *
get_image (const CuvPixelTracker *self, CuvImageRole role)
{
  return role == CUV_ROLE_FRAME || self->tracker->needs[role] ? self->role[role] : NULL;
}

static Slot *
find_free_slot (CuvPixelTracker *self)
{
  Slot *slot = self->slots;

  while (slot == get_image (self, CUV_ROLE_REFERENCE) || slot == get_image (self, CUV_ROLE_SKIPPED)
      || (self->n_queued > 0 && slot == self->queued[0]))
    slot++;
  return slot;
}

/* From the reduced copy's pixels to the frame's. */
static CuvMatrix
get_enlargement (const Slot *slot)
{
  const double scale = 1 << slot->halvings, offset = (scale - 1) / 2;

  return (CuvMatrix){ { scale, 0, offset, 0, scale, offset, 0, 0, 1 } };
}

/* Its inverse, with a last element of 1. */
static CuvMatrix
get_reduction (const Slot *slot)
{
  const CuvMatrix enlargement = get_enlargement (slot), inverse = cuv_matrix_invert (&enlargement);

  return cuv_matrix_scale_to (&inverse, (CuvPoint){ 0, 0 });
}

static gboolean
read_frame (CuvPixelTracker *self, Slot *slot, const CuvPixelFrame *frame, GError **error)
{
  const float aspect = (float) frame->par_n / (float) frame->par_d;

  slot->par_n = frame->par_n;
  slot->par_d = frame->par_d;
  slot->size = (CuvSize){ frame->image.width, frame->image.height };
  slot->halvings = cuv_flow_count_halvings (slot->size);
  slot->has_features = FALSE;
  slot->has_lens = frame->lens.model != CUV_LENS_NONE;
  slot->follows_break = frame->follows_break;
  slot->settings = frame->settings;
  if (!cuv_pyramid_build_reduced (
          slot->pyramid, &frame->image, 16, frame->mask, aspect, slot->halvings, error))
    return FALSE;

  const CuvLevels *levels = cuv_pyramid_get_levels (slot->pyramid);

  slot->image =
      (CuvRegisterImage){ .levels = slot->has_lens ? cuv_pyramid_get_levels (slot->ideal_pyramid)
                                                   : levels,
        .size = { levels->level[0].width, levels->level[0].height },
        .aspect = aspect };
  if (!slot->has_lens)
    return TRUE;

  const CuvMatrix reduction = get_reduction (slot);
  CuvLensParams lens = frame->lens;

  cuv_lens_move (&lens, &reduction);
  return cuv_pyramid_build_ideal (
      slot->ideal_pyramid, levels, cuv_lens_cache_get (&self->lens_cache, &lens), error);
}

/* A frame that is still queued will most likely become the reference. A frame without a reference
 * is compared with itself, which shows whether it has the texture to be one. */
static const Slot *
choose_flow_target (const CuvPixelTracker *self, const Slot *slot)
{
  const gboolean follows_previous = self->tracker->mode == CUV_TRACK_PREVIOUS;
  const Slot *target = follows_previous && self->n_queued > 0
      ? self->queued[0]
      : get_image (self, CUV_ROLE_REFERENCE);

  if (!target || (follows_previous && slot->follows_break))
    target = slot;
  return slot->settings.guess && (follows_previous || !slot->settings.rigid)
          && cuv_size_equal (slot->size, target->size)
          && cuv_flow_suits (slot->image.levels, target->image.levels)
      ? target
      : NULL;
}

gboolean
cuv_pixel_tracker_queue (CuvPixelTracker *self, const CuvPixelFrame *frame, GError **error)
{
  g_assert (self->n_queued < CUV_MAX_QUEUED_FRAMES);

  Slot *slot = find_free_slot (self);
  const gboolean ok = cuv_flow_begin (slot->flow, error) && read_frame (self, slot, frame, error);
  const Slot *target = slot->flow_target = ok ? choose_flow_target (self, slot) : NULL;
  const CuvMatrix start = cuv_tracker_predict (self->tracker, slot->image.size);
  const CuvFlowJob job = { slot->image.levels, target ? target->image.levels : NULL,
    target == slot ? CUV_MATRIX_IDENTITY
                   : cuv_matrix_scale_x (start, 1.0 / slot->image.aspect, slot->image.aspect),
    TRUE, frame->settings.motion };

  if (!cuv_flow_queue (slot->flow, target ? &job : NULL, ok, error))
    return FALSE;
  self->queued[self->n_queued++] = slot;
  return TRUE;
}

static CuvDetectorSettings
get_detector_settings (CuvSize size)
{
  CuvDetectorSettings settings = cuv_detector_settings_default (&cuv_detector_sift);

  settings.max_features = MAX_FEATURES;
  for (int i = 0; i < settings.type->n_options; i++) {
    if (g_str_equal (settings.type->options[i].name, "upscale"))
      settings.options[i] = size.width * size.height <= MAX_UPSCALED_PIXELS;
  }
  return settings;
}

static gboolean
find_features (CuvPixelTracker *self, Slot *slot, GError **error)
{
  const CuvLevel *level = &slot->image.levels->level[0];
  const CuvDetectorSettings settings = get_detector_settings (slot->image.size);
  const int descriptor_size = cuv_detector_settings_get_descriptor_size (&settings);
  const gsize descriptor_bytes = sizeof (float) * descriptor_size * MAX_FEATURES;
  CuvImage image = cuv_image_from_gray8 ((CuvChannel){ (guint8 *) level->data,
      level->width * (int) sizeof *level->data, sizeof *level->data, level->width, level->height });
  CuvDetection detection;

  image.depth = 16;
  if (!self->detector)
    self->detector = cuv_detector_new (settings.type, self->stream);
  if (!cuv_scratch_reserve (&slot->feature_memory, self->stream, CUV_MEMORY_DEVICE,
          descriptor_bytes + sizeof (CuvKeypoint[MAX_FEATURES]), error)
      || !cuv_detector_detect (
          self->detector, &settings, &image, NULL, (CuvExclusion){ 0 }, &detection, error))
    return FALSE;

  guint8 *memory = cuv_block_get_data (slot->feature_memory);
  CuvKeypoint *keypoints = (CuvKeypoint *) (memory + descriptor_bytes);

  slot->image.features =
      (CuvFeatures){ keypoints, (float *) memory, (int) detection.count, descriptor_size };
  slot->has_features = cuv_detector_describe (self->detector, keypoints, (float *) memory, error);
  return slot->has_features;
}

static CuvTrackJob
make_job (const CuvPixelTracker *self, const CuvDetectorSettings *detector)
{
  const Slot *frame = self->role[CUV_ROLE_FRAME];
  CuvTrackJob job = { .detector = detector, .settings = frame->settings };

  job.settings.threshold = ldexp (job.settings.threshold, -frame->halvings);
  for (int role = 0; role < CUV_N_ROLES; role++) {
    const Slot *slot = get_image (self, role);

    job.image[role] = slot ? slot->image : (CuvRegisterImage){ 0 };
    job.is_comparable[role] = TRUE;
  }
  return job;
}

static gboolean
register_frame (CuvPixelTracker *self, CuvPixelResult *result, GError **error)
{
  const Slot *frame = self->role[CUV_ROLE_FRAME], *reference = get_image (self, CUV_ROLE_REFERENCE);
  const CuvDetectorSettings detector = get_detector_settings (frame->image.size);
  CuvTrackJob job = make_job (self, &detector);

  if (frame->flow_target == (reference ? reference : frame)) {
    CuvAlignment alignment;

    cuv_flow_get_alignment (frame->flow, &alignment);
    result->was_quick = cuv_alignment_is_convincing (&alignment)
        && cuv_tracker_accept (self->tracker, &job, &alignment, &result->tracked);
  }
  if (result->was_quick
      || cuv_tracker_hold (self->tracker, &job.settings, frame->image.size, &result->tracked))
    return TRUE;

  for (int role = 0; role < CUV_N_ROLES; role++) {
    Slot *slot = get_image (self, role);

    if (slot && !slot->has_features && !find_features (self, slot, error))
      return FALSE;
  }
  job = make_job (self, &detector);
  return cuv_tracker_run (self->tracker, self->stream, &job, &result->tracked, error);
}

static void
enlarge_result (const Slot *frame, const Slot *target, CuvPixelResult *result)
{
  CuvHomographyResult *motion = &result->tracked.motion;
  const CuvMatrix matrix = cuv_matrix_multiply (
      cuv_matrix_multiply (get_enlargement (target), motion->matrix), get_reduction (frame));

  result->target_size = target->size;
  result->target_par_n = target->par_n;
  result->target_par_d = target->par_d;
  if (motion->valid)
    motion->matrix = matrix;
  motion->error = ldexp (motion->error, target->halvings);
  motion->uncertainty = ldexp (motion->uncertainty, frame->halvings);
}

gboolean
cuv_pixel_tracker_finish (
    CuvPixelTracker *self, CuvPixelResult *result, CuvLocalMotion *local, GError **error)
{
  Slot *frame = self->role[CUV_ROLE_FRAME] = self->queued[0];
  const CuvTrackResult *tracked = &result->tracked;

  self->queued[0] = self->queued[1];
  self->n_queued--;
  if (frame->follows_break)
    cuv_tracker_interrupt (self->tracker);
  *result = (CuvPixelResult){ .tracked.motion.matrix = CUV_MATRIX_IDENTITY };

  const gboolean ok = cuv_flow_wait (frame->flow, error) && register_frame (self, result, error);
  const Slot *target = self->role[tracked->target];

  if (ok && local) {
    local->count = 0;
    if (frame->flow_target == target && target != frame && !tracked->spans_gap)
      cuv_flow_get_local_motion (frame->flow, frame->halvings, local);
  }
  enlarge_result (frame, target, result);
  self->role[tracked->new_role] = frame;
  return ok;
}
