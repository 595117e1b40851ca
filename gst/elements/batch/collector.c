/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/batch/collector.h"

#include "gst/common/bad-frames.h"
#include "gst/core/scope.h"
#include "gst/memory/memory.h"
#include "gst/meta/batch.h"

/* GStreamer counts the maps of a memory in 8 bits, and a batch maps all its frames at once. */
#define MAX_MEMORY_USERS 128

/* What is kept of one pad. Its frames hold references, so it can outlast the pad's release. */
typedef struct {
  GstCudaVisionAggregatorPad *pad;
  GstCudaVisionPort port;
  GstCudaVisionBadFrames bad_frames;
  GstCudaVisionLastPlacement last_good;
  CuvLensCache lens_cache;
  guint n_in_place; /* its waiting frames that are in a decoder's memory */
} Camera;

typedef struct {
  GstCudaVisionAggregatorPad *pad;
  GstCudaVisionArrival arrival;
  GstClockTime taken_at;

  /* These are set by the import, which replaces the arrival's buffer. */
  Camera *camera;
  GstVideoInfo info;
  GstCudaVisionCapsMemory memory;
  guint16 peak_nits;
  gboolean is_in_place;
  CuvLens lens;
  CuvSize size;

  /* These are set while its batch is made. */
  CuvMap map;
  GstCudaVisionFrame opened;
} Frame;

struct GstCudaVisionCollector {
  GstCudaVisionSession *session;

  /* The lock is held from peeking at a pad's queue until the frame is in `taken`. */
  GMutex lock;
  GQueue taken;

  GQueue imported;
  GHashTable *cameras; /* by their pads */
  GPtrArray *known_pads;
  GstCudaVisionBadFrames bad_frames; /* of the whole element, for the end of the stream */
  CuvBatcher *batcher;
  GstAllocator *allocator;
  gsize allocated_bytes;
};

static void
clear_camera (gpointer data)
{
  Camera *camera = data;

  gst_cuda_vision_port_clear (&camera->port);
  gst_cuda_vision_bad_frames_clear (&camera->bad_frames);
  gst_object_unref (camera->pad);
}

static void
release_camera (gpointer camera)
{
  g_rc_box_release_full (camera, clear_camera);
}

static void
free_frame (gpointer data)
{
  Frame *frame = data;

  gst_cuda_vision_arrival_clear (&frame->arrival);
  if (frame->camera) {
    frame->camera->n_in_place -= frame->is_in_place;
    release_camera (frame->camera);
  }
  gst_object_unref (frame->pad);
  g_free (frame);
}

GstCudaVisionCollector *
gst_cuda_vision_collector_new (GstCudaVisionSession *session)
{
  GstCudaVisionCollector *self = g_new0 (GstCudaVisionCollector, 1);

  self->session = session;
  self->cameras = g_hash_table_new_full (NULL, NULL, NULL, release_camera);
  g_mutex_init (&self->lock);
  return self;
}

static GQueue
steal_taken (GstCudaVisionCollector *self)
{
  g_mutex_lock (&self->lock);
  const GQueue taken = self->taken;
  g_queue_init (&self->taken);
  g_mutex_unlock (&self->lock);
  return taken;
}

void
gst_cuda_vision_collector_flush (GstCudaVisionCollector *self)
{
  GQueue taken = steal_taken (self);

  g_queue_clear_full (&taken, free_frame);
  g_queue_clear_full (&self->imported, free_frame);
}

void
gst_cuda_vision_collector_stop (GstCudaVisionCollector *self)
{
  gst_cuda_vision_collector_flush (self);
  g_hash_table_remove_all (self->cameras);
  g_clear_pointer (&self->known_pads, g_ptr_array_unref);
  g_clear_pointer (&self->batcher, cuv_batcher_free);
  gst_cuda_vision_allocator_retire (&self->allocator);
  gst_cuda_vision_bad_frames_clear (&self->bad_frames);
}

void
gst_cuda_vision_collector_free (GstCudaVisionCollector *self)
{
  gst_cuda_vision_collector_stop (self);
  g_hash_table_unref (self->cameras);
  g_mutex_clear (&self->lock);
  g_free (self);
}

gboolean
gst_cuda_vision_collector_take (GstCudaVisionCollector *self, GstCudaVisionAggregatorPad *pad,
    GstClockTime before, GstClockTime now)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_auto (GstCudaVisionArrival) arrival = { 0 };

  if (!gst_cuda_vision_aggregator_pad_peek (pad, &arrival) || arrival.start >= before
      || !gst_aggregator_pad_drop_buffer (&pad->parent))
    return FALSE;
  if (gst_cuda_vision_buffer_is_gap (arrival.buffer))
    return TRUE;

  Frame *frame = g_new (Frame, 1);

  frame->pad = gst_object_ref (pad);
  frame->arrival = arrival;
  frame->taken_at = now;
  frame->camera = NULL;
  frame->is_in_place = FALSE;
  arrival = (GstCudaVisionArrival){ 0 };
  g_queue_push_tail (&self->taken, frame);
  return TRUE;
}

gboolean
gst_cuda_vision_collector_has_taken (GstCudaVisionCollector *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->taken.length > 0;
}

static Camera *
get_camera (GstCudaVisionCollector *self, GstCudaVisionAggregatorPad *pad)
{
  Camera *camera = g_hash_table_lookup (self->cameras, pad);

  if (!camera) {
    camera = g_rc_box_new0 (Camera);
    camera->pad = gst_object_ref (pad);
    camera->last_good.placement = pad->at_start;
    gst_cuda_vision_port_init (&camera->port, self->session, GST_PAD (pad));
    camera->port.deinterlaces = TRUE;
    g_hash_table_insert (self->cameras, pad, camera);
    g_clear_pointer (&self->known_pads, g_ptr_array_unref);
  }
  return g_rc_box_acquire (camera);
}

/* Returns TRUE if the frame is to be dropped, with a warning. Once the element has made a batch, no
 * fault of one camera stops the others. Takes `cause`. */
static gboolean
drop_or_fail (GstCudaVisionCollector *self, Camera *camera, GError *cause, GError **error)
{
  const gboolean is_camera_fault = cause->domain == GST_STREAM_ERROR
      || g_error_matches (cause, CUV_ERROR, CUV_ERROR_INVALID)
      || g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);

  if (is_camera_fault && self->bad_frames.had_good_frame) {
    cause->domain = GST_STREAM_ERROR;
    cause->code = GST_CUDA_VISION_DAMAGED_FRAME;
  }
  if (!gst_cuda_vision_bad_frames_should_drop (
          &camera->bad_frames, GST_OBJECT (camera->pad), cause)) {
    g_propagate_error (error, cause);
    return gst_cuda_vision_aggregator_pad_prefix_error (camera->pad, error);
  }
  gst_cuda_vision_bad_frames_note_dropped (&self->bad_frames, cause);
  g_error_free (cause);
  return TRUE;
}

/* A tee or imagefreeze can put one memory into any number of slots. Each of them holds a reference
 * to it, or to a buffer that does. */
static gboolean
has_too_many_users (GstBuffer *buffer)
{
  const gint64 n_buffers = GST_MINI_OBJECT_REFCOUNT_VALUE (gst_buffer_peek_memory (buffer, 0));

  return n_buffers * GST_MINI_OBJECT_REFCOUNT_VALUE (buffer) > MAX_MEMORY_USERS;
}

static gboolean
import_frame (GstCudaVisionCollector *self, Frame *frame, gboolean keeps, GError **error)
{
  Camera *camera = frame->camera;
  GstCudaVisionPort *port = &camera->port;
  CuvLensParams lens;

  if (!gst_cuda_vision_live_check (&frame->pad->live, error))
    return FALSE;

  g_autoptr (GstBuffer) buffer =
      gst_cuda_vision_arrival_import (&frame->arrival, port, &lens, error);

  if (!buffer)
    return FALSE;

  gboolean is_in_place = gst_cuda_vision_nvcodec_owns (buffer);

  if ((is_in_place && (keeps || camera->n_in_place >= GST_CUDA_VISION_BATCH_HELD_FRAMES))
      || has_too_many_users (buffer)) {
    if (!gst_cuda_vision_port_copy (port, &buffer, error))
      return FALSE;
    is_in_place = FALSE;
  }

  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (&port->info, buffer);

  gst_buffer_replace (&frame->arrival.buffer, buffer);
  camera->n_in_place += frame->is_in_place = is_in_place;
  frame->info = port->info;
  frame->memory = port->memory;
  frame->peak_nits = port->peak_nits;
  frame->lens = *cuv_lens_cache_get (&camera->lens_cache, &lens);
  frame->size = (CuvSize){ visible.w, visible.h };
  return TRUE;
}

static gboolean
is_gone (gpointer pad, gpointer camera, gpointer pads)
{
  return !g_ptr_array_find (pads, pad, NULL);
}

gboolean
gst_cuda_vision_collector_import (
    GstCudaVisionCollector *self, const GPtrArray *pads, gboolean keeps, GError **error)
{
  GQueue taken = steal_taken (self);
  gboolean ok = TRUE;
  Frame *frame;

  while (ok && (frame = g_queue_pop_head (&taken))) {
    GError *cause = NULL;

    frame->camera = get_camera (self, frame->pad);
    if (import_frame (self, frame, keeps, &cause)) {
      g_queue_push_tail (&self->imported, frame);
    } else {
      ok = drop_or_fail (self, frame->camera, cause, error);
      free_frame (frame);
    }
  }
  g_queue_clear_full (&taken, free_frame);

  if (pads != self->known_pads) {
    g_clear_pointer (&self->known_pads, g_ptr_array_unref);
    self->known_pads = g_ptr_array_ref ((GPtrArray *) pads);
    g_hash_table_foreach_remove (self->cameras, is_gone, self->known_pads);
  }
  return ok;
}

GstCudaVisionBacklog
gst_cuda_vision_collector_get_backlog (
    GstCudaVisionCollector *self, GstVideoOrientationMethod direction)
{
  const Frame *oldest = g_queue_peek_head (&self->imported);

  if (!oldest)
    return (GstCudaVisionBacklog){ 0 };
  return (GstCudaVisionBacklog){ self->imported.length, oldest->taken_at,
    oldest->info.fps_n > 0
        ? gst_util_uint64_scale_int (GST_SECOND, oldest->info.fps_d, oldest->info.fps_n)
        : GST_SECOND / GST_CUDA_VISION_USUAL_RATE,
    cuv_direction_turn_size (
        gst_cuda_vision_orientation_resolve (&oldest->arrival.orientation, direction),
        oldest->size) };
}

/* Places the frame and opens it. After a failure there is nothing to close. */
static gboolean
open_job (GstCudaVisionCollector *self, Frame *frame, const GstCudaVisionBatchSettings *settings,
    CuvWarpJob *job, GError **error)
{
  const CuvFramePair frames = { { frame->size, settings->tensor.size },
    { (double) frame->info.par_n / frame->info.par_d, 1 }, { 1, 1 }, frame->lens,
    gst_cuda_vision_orientation_resolve (&frame->arrival.orientation, settings->direction) };
  CuvPlacement placement = gst_cuda_vision_aggregator_pad_get_placement (
      frame->pad, cuv_direction_turn_size (frames.direction, frame->size), settings->tensor.size);
  CuvSolvedPlacement solution;

  placement.fit = settings->fit;
  if (!gst_cuda_vision_last_placement_solve (
          &frame->camera->last_good, &frame->pad->live, &placement, &frames, &solution, error)
      || !gst_cuda_vision_frame_open (&frame->opened, frame->arrival.buffer, &frame->info, NULL,
          self->session->stream, CUV_ACCESS_READ, error))
    return FALSE;

  frame->map = solution.map;
  job->params = cuv_solved_placement_get_params (&solution, &settings->sampling);
  job->image = gst_cuda_vision_frame_get_image (&frame->opened);
  job->image.peak_nits = frame->peak_nits;
  gst_cuda_vision_live_note_frame (&frame->pad->live);
  gst_cuda_vision_bad_frames_note_good (&frame->camera->bad_frames);
  return TRUE;
}

static GstBuffer *
warp_jobs (GstCudaVisionCollector *self, CuvTensor tensor, const CuvWarpJob *jobs, guint count,
    GError **error)
{
  const gsize bytes = tensor.n_slots * cuv_tensor_get_slot_bytes (&tensor);

  if (bytes != self->allocated_bytes)
    gst_cuda_vision_allocator_retire (&self->allocator);
  self->allocated_bytes = bytes;

  g_autoptr (GstBuffer) output =
      gst_cuda_vision_tensor_new_buffer (&tensor, self->session, &self->allocator, error);

  if (!output)
    return NULL;
  if (!self->batcher)
    self->batcher = cuv_batcher_new (self->session->stream);

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (self->session, error);

  tensor.data = gst_cuda_vision_scope_open_array (&scope, output, CUV_ACCESS_WRITE);
  if (!gst_cuda_vision_scope_end (
          &scope, scope.ok && cuv_batcher_warp (self->batcher, &tensor, jobs, (int) count, error)))
    return NULL;
  return g_steal_pointer (&output);
}

/* The sample's caps describe the frame after the import, which may copy or deinterlace it. */
static GstSample *
make_sample (const Frame *frame)
{
  g_autoptr (GstCaps) caps = gst_caps_ref (frame->arrival.caps);
  const gboolean is_copy = frame->memory != GST_CUDA_VISION_CAPS_OURS && !frame->is_in_place;

  if (is_copy || GST_VIDEO_INFO_IS_INTERLACED (&frame->info)) {
    caps = gst_caps_make_writable (caps);
    gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
    gst_structure_remove_field (gst_caps_get_structure (caps, 0), "field-order");
  }
  if (is_copy)
    gst_caps_set_features_simple (
        caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_VISION));
  return gst_cuda_vision_slot_sample_new (frame->arrival.buffer, caps, &frame->arrival.segment,
      gst_cuda_vision_orientation_resolve (
          &frame->arrival.orientation, GST_VIDEO_ORIENTATION_AUTO));
}

static void
describe_batch (GstBuffer *output, const GPtrArray *frames, guint size, gboolean keeps)
{
  g_autoptr (GArray) slots = gst_cuda_vision_slots_new (frames->len);

  for (guint i = 0; i < frames->len; i++) {
    const Frame *frame = frames->pdata[i];
    const GstCudaVisionSlot slot = { (int) frame->pad->number, -1,
      .pts = GST_BUFFER_PTS (frame->arrival.buffer), .sample = keeps ? make_sample (frame) : NULL,
      .map = frame->map };

    g_array_append_val (slots, slot);
    GST_BUFFER_PTS (output) = MIN (GST_BUFFER_PTS (output), frame->arrival.start);
  }
  gst_cuda_vision_batch_meta_add (output, slots, size);
}

static int
compare_pads (gconstpointer a, gconstpointer b)
{
  return (int) (*(Frame *const *) a)->pad->number - (int) (*(Frame *const *) b)->pad->number;
}

GstBuffer *
gst_cuda_vision_collector_make_batch (GstCudaVisionCollector *self,
    const GstCudaVisionBatchSettings *settings, gboolean keeps, GError **error)
{
  const guint count = MIN (self->imported.length, (guint) settings->tensor.n_slots);
  g_autoptr (GPtrArray) frames = g_ptr_array_new_full (count, free_frame);
  g_autofree CuvWarpJob *jobs = g_new (CuvWarpJob, count);
  g_autoptr (GstBuffer) output = NULL;
  gboolean ok = TRUE;
  guint n_open = 0;

  /* The sort is stable, so each camera's frames stay in order. */
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (frames, g_queue_pop_head (&self->imported));
  g_ptr_array_sort (frames, compare_pads);

  while (ok && n_open < frames->len) {
    Frame *frame = frames->pdata[n_open];
    GError *cause = NULL;

    if (open_job (self, frame, settings, &jobs[n_open], &cause))
      n_open++;
    else if ((ok = drop_or_fail (self, frame->camera, cause, error)))
      g_ptr_array_remove_index (frames, n_open);
  }
  if (ok && n_open > 0)
    output = warp_jobs (self, settings->tensor, jobs, n_open, error);
  for (guint i = 0; i < n_open; i++)
    ok &= gst_cuda_vision_frame_close (&((Frame *) frames->pdata[i])->opened, error);
  if (!ok || !output)
    return NULL;

  describe_batch (output, frames, settings->tensor.n_slots, keeps);
  gst_cuda_vision_bad_frames_note_good (&self->bad_frames);
  return g_steal_pointer (&output);
}

void
gst_cuda_vision_collector_end_stream (GstCudaVisionCollector *self)
{
  gst_cuda_vision_bad_frames_end_stream (&self->bad_frames, self->session->element);
}
