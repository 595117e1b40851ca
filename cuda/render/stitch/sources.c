/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/sources.h"

#include <string.h>

#include "cuda/render/stitch/bin.h"
#include "cuda/render/stitch/host.h"
#include "cuda/render/warp/warp.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* A camera is binned by n if the output typically shrinks it by at least n less this. */
#define BINNING_SLACK (2 - CUV_AUTO_AREA_SHRINK)

/* A camera needs the area filter if the output typically shrinks it by more than the automatic
 * filter allows, or anywhere by more than this, from where the linear filter skips pixels. */
#define MAX_LOCAL_SHRINK 2

static const CuvImage rgb = {
  .model = CUV_MODEL_RGB, .n_channels = 3, .full_range = true, .depth = 8
};

void
cuv_stitch_sources_clear (CuvStitchSources *self)
{
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    g_clear_pointer (&self->binned[i], cuv_block_free);
    g_clear_pointer (&self->reduced_copies[i], cuv_block_free);
  }
  g_clear_pointer (&self->device_curves, cuv_block_free);
  memset (self->curves, 0, sizeof self->curves);
}

/* A plain mean would mix in what a mask or alpha hides. */
static int
choose_binning (const CuvImage *frame, const CuvCameraGeometry *camera, float shrink)
{
  return frame->has_alpha || camera->mask
      ? 1
      : (int) cuv_limit (camera->scale * shrink + BINNING_SLACK, 1, CUV_MAX_BINNING);
}

/* Replaces a frame by its binned copy, which has a plane for each channel and is yet to be made. */
static gboolean
plan_binning (
    CuvStream *stream, int side, CuvImage *frame, CuvBlock **block, CuvBinJob *job, GError **error)
{
  const float middle = (float) (side - 1) / 2;
  const int bytes = frame->depth > 8 ? 2 : 1;

  frame->width = cuv_divide_up (frame->width, side);
  frame->height = cuv_divide_up (frame->height, side);
  frame->n_channels = MIN (frame->n_channels, 3);
  *job = (CuvBinJob){ .pitch = cuv_divide_up (frame->width * bytes, CUV_ALIGNMENT) * CUV_ALIGNMENT,
    .side = side,
    .n_channels = frame->n_channels,
    .shift = frame->shift,
    .is_wide = bytes == 2 };

  const gsize plane = (gsize) job->pitch * frame->height;

  if (!cuv_scratch_reserve (block, stream, CUV_MEMORY_DEVICE, frame->n_channels * plane, error))
    return FALSE;
  for (int c = 0; c < frame->n_channels; c++) {
    const CuvChannel from = job->from[c] = frame->channel[c];

    job->to[c] = cuv_block_get_data (*block) + c * plane;
    frame->channel[c] = (CuvChannel){ job->to[c], job->pitch, bytes,
      cuv_divide_up (from.width, side), cuv_divide_up (from.height, side), from.sub_x, from.sub_y,
      (from.site_x + middle * (float) from.sub_x) / (float) side,
      (from.site_y + middle * (float) from.sub_y) / (float) side };
  }
  return TRUE;
}

/* Sets `frames`, and each camera's element of `binning`. */
static gboolean
bin_frames (CuvStitchSources *self, CuvStream *stream, const CuvStitchSourceJob *job, int *binning,
    GError **error)
{
  CuvBinArgs args;
  CuvSize largest = { 0, 0 };
  int count = 0, last = -1;

  CUV_FOR_CAMERAS (i, job->cameras) {
    CuvImage *frame = &self->frames[i];

    *frame = job->frames[i];
    binning[i] = choose_binning (frame, &job->geometry[i], job->shrink);
    if (binning[i] == 1)
      continue;

    /* The two lenses of a 360 camera share a frame. */
    if (last >= 0 && binning[last] == binning[i]
        && job->frames[last].channel->data == frame->channel->data
        && job->frames[last].width == frame->width && job->frames[last].height == frame->height) {
      *frame = self->frames[last];
      continue;
    }
    if (!plan_binning (stream, binning[i], frame, &self->binned[i], &args.jobs[count++], error))
      return FALSE;
    largest = (CuvSize){ MAX (largest.width, frame->width), MAX (largest.height, frame->height) };
    last = i;
  }
  args.rows_of_blocks = cuv_divide_up (largest.height, CUV_BIN_ROWS);
  return count == 0
      || CUV_RUN_STEP (stream, cuv_stitch_bin, cuv_divide_up (largest.width, CUV_BIN_THREADS),
          2 * count * args.rows_of_blocks, CUV_BIN_THREADS, args, error);
}

/* Fills in a source whose matrix gives RGB from 0 to 255. */
static void
describe_source (CuvStitchSources *self, int index, const guint8 *mask, CuvStitchSource *source)
{
  const CuvImage *frame = &self->frames[index];
  const CuvColorMatrix *to_rgb = cuv_color_cache_get (&self->to_rgb[index], &rgb, frame);

  *source = (CuvStitchSource){
    .alpha = frame->has_alpha ? frame->channel[CUV_ALPHA].data : NULL,
    .mask = mask,
    .n_channels = frame->n_channels,
    .is_wide = frame->depth > 8,
    .alpha_scale = 255.0f / (float) (((1 << frame->depth) - 1) << frame->shift),
  };
  memcpy (source->channel, frame->channel, MIN (frame->n_channels, 3) * sizeof (CuvChannel));
  for (int c = 0; c < 3; c++) {
    for (int k = 0; k < 3; k++)
      source->matrix[c][k] = to_rgb->m[c][k] / (float) (1 << frame->shift);
    source->matrix[c][3] = to_rgb->m[c][CUV_MAX_CHANNELS];
  }
}

/* Gives a source a curve to the output's transfer function and primaries, which its matrix then
 * follows. The curves are uploaded when they change. */
static gboolean
add_curve (CuvStitchSources *self, CuvStream *stream, int camera, const CuvImage *dst,
    CuvStitchSource *source, GError **error)
{
  const CuvImage *frame = &self->frames[camera];
  CuvLightCurve curve;
  CuvColorMatrix unused;

  cuv_color_curve (dst, frame, &curve, &unused);
  for (int c = 0; c < 3; c++) {
    for (int k = 0; k < 4; k++) {
      curve.to_rgb[c][k] /= k < 3 ? (float) (1 << frame->shift) : 1;
      source->matrix[c][k] = c == k ? 255 : 0;
    }
  }
  if (!cuv_block_reserve (
          &self->device_curves, stream->device, CUV_MEMORY_DEVICE, sizeof self->curves, error))
    return FALSE;

  CuvLightCurve *on_device = (CuvLightCurve *) cuv_block_get_data (self->device_curves) + camera;

  source->curve = on_device;
  if (!cuv_has_same_bytes (&curve, &self->curves[camera], sizeof curve)
      && !cuv_copy_bytes (stream, CUV_COPY_UPLOAD_PAGEABLE, on_device, &curve, sizeof curve, error))
    return FALSE;
  self->curves[camera] = curve;
  return TRUE;
}

/* Queues the reduced copies of a shrunk camera, if its footprints in `dst` are large enough. */
static gboolean
reduce_source (CuvStitchSources *self, CuvStream *stream, int camera, float step,
    const CuvImage *dst, CuvStitchSource *source, GError **error)
{
  const int subsampling = dst->n_channels > 1 ? 1 << dst->channel[1].sub_x : 1;
  CuvImageSampler sampler = { .image = self->frames[camera] };

  if (!cuv_warp_make_reduced_copies (
          stream, &sampler, step * (float) subsampling, &self->reduced_copies[camera], error))
    return FALSE;
  source->copies = sampler.copies;
  source->n_copies = sampler.n_copies;
  return TRUE;
}

gboolean
cuv_stitch_sources_describe (CuvStitchSources *self, CuvStream *stream,
    const CuvStitchSourceJob *job, CuvStitchSource described[CUV_MAX_CAMERAS], GError **error)
{
  int binning[CUV_MAX_CAMERAS] = { 0 };

  self->filters_areas = FALSE;
  if (!bin_frames (self, stream, job, binning, error))
    return FALSE;

  CUV_FOR_CAMERAS (i, job->cameras) {
    const float shrink = job->shrink / (float) binning[i];
    const float step = job->geometry[i].largest_step * shrink;
    const gboolean shrinks =
        step > MAX_LOCAL_SHRINK || job->geometry[i].scale * shrink > CUV_AUTO_LINEAR_SHRINK;
    const gboolean converts = cuv_color_needs_curve (job->dst, &self->frames[i]);
    CuvStitchSource *source = &described[i];

    describe_source (self, i, job->geometry[i].mask, source);
    source->binning = binning[i];
    self->filters_areas |= shrinks || converts || !cuv_source_has_plain_alpha (source);
    if ((shrinks && !reduce_source (self, stream, i, step, job->dst, source, error))
        || (converts && !add_curve (self, stream, i, job->dst, source, error)))
      return FALSE;
  }
  return TRUE;
}

void
cuv_stitch_sources_chain (CuvStitchSources *self, int index, const CuvBalance *balance,
    CuvImage dst, CuvStitchSource *source)
{
  const CuvImage *frame = &self->frames[index];
  const double gains[3] = { exp (balance->log_gain[0]), exp (balance->log_gain[1]),
    exp (balance->log_gain[2]) };

  /* The gray of a YUV frame is its Y. */
  if (dst.model == CUV_MODEL_GRAY && frame->model == CUV_MODEL_YUV) {
    dst.kr = frame->kr;
    dst.kb = frame->kb;
  }

  const CuvColorMatrix *from_rgb = cuv_color_cache_get (&self->from_rgb[index], &dst, &rgb);

  for (int k = 0; k < 4; k++) {
    double column[3];

    for (int c = 0; c < 3; c++)
      column[c] = gains[c] * source->matrix[c][k];
    for (int c = 0; c < 3; c++) {
      const float *m = from_rgb->m[c];

      source->matrix[c][k] = (float) (m[0] * column[0] + m[1] * column[1] + m[2] * column[2]
          + (k == 3 ? m[CUV_MAX_CHANNELS] : 0));
    }
  }
}
