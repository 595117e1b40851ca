/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/camera-features.h"

#include "cuda/features/luma/normalize.h"
#include "cuda/features/mask.h"
#include "cuda/features/match/match.h"
#include "cuda/features/sift/sift.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"

/* The contrast stretch finds the significant bits of 16-bit gray by itself. */
#define BIT_DEPTH 16

/* The ratio test's threshold. It and SIFT's edge threshold, sigma and layers are Lowe's. */
#define MAX_RATIO 0.8f

/* Chosen by hand, to trade time for keypoints. */
static const struct {
  float contrast_threshold;
  int max_features;
  int max_upscaled_pixels;
} efforts[] = {
  [CUV_FEATURES_QUICK] = { 0.015f, 3000, 400 * 300 },
  [CUV_FEATURES_THOROUGH] = { 0.006f, 10000, 1280 * 720 },
};

typedef struct {
  CuvPyramid *pyramid, *reference;
  CuvBlock *block; /* holds the features */
  CuvFeatures features;
  GBytes *mask; /* that `device_mask` was made from */
  CuvDeviceMask device_mask;
} Camera;

struct CuvCameraFeatures {
  CuvStream *stream;
  CuvNormalizer *normalizer;
  CuvSift *sift;
  CuvMatcher *matcher;
  GArray *matches[CUV_MAX_CAMERAS][CUV_MAX_CAMERAS];
  Camera camera[CUV_MAX_CAMERAS];
};

CuvCameraFeatures *
cuv_camera_features_new (CuvStream *stream)
{
  CuvCameraFeatures *self = g_new0 (CuvCameraFeatures, 1);

  self->stream = stream;
  self->normalizer = cuv_normalizer_new (stream);
  return self;
}

static void
forget_keypoints (CuvCameraFeatures *self, int camera)
{
  self->camera[camera].features.count = 0;
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    g_clear_pointer (&self->matches[camera][i], g_array_unref);
    g_clear_pointer (&self->matches[i][camera], g_array_unref);
  }
}

void
cuv_camera_features_drop_keypoints (CuvCameraFeatures *self)
{
  cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->sift, cuv_sift_free);
  g_clear_pointer (&self->matcher, cuv_matcher_free);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    g_clear_pointer (&self->camera[i].block, cuv_block_free);
    forget_keypoints (self, i);
  }
}

void
cuv_camera_features_free (CuvCameraFeatures *self)
{
  cuv_camera_features_drop_keypoints (self);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    g_clear_pointer (&self->camera[i].pyramid, cuv_pyramid_free);
    g_clear_pointer (&self->camera[i].reference, cuv_pyramid_free);
    g_clear_pointer (&self->camera[i].mask, g_bytes_unref);
    g_clear_pointer (&self->camera[i].device_mask.block, cuv_block_free);
  }
  cuv_normalizer_free (self->normalizer);
  g_free (self);
}

CuvStream *
cuv_camera_features_get_stream (const CuvCameraFeatures *self)
{
  return self->stream;
}

static gboolean
describe (CuvCameraFeatures *self, Camera *camera, int count, GError **error)
{
  const gsize descriptor_bytes = sizeof (float[CUV_SIFT_DESCRIPTOR_SIZE]) * count;

  if (!cuv_scratch_reserve (&camera->block, self->stream, CUV_MEMORY_DEVICE,
          descriptor_bytes + sizeof (CuvKeypoint) * count, error))
    return FALSE;

  guintptr next = (guintptr) cuv_block_get_data (camera->block);
  float *descriptors = cuv_scratch_take (&next, descriptor_bytes);
  CuvKeypoint *keypoints = cuv_scratch_take (&next, 0);

  if (!cuv_sift_describe (self->sift, keypoints, descriptors, error))
    return FALSE;
  camera->features = (CuvFeatures){ keypoints, descriptors, count, CUV_SIFT_DESCRIPTOR_SIZE };
  return TRUE;
}

static gboolean
find_features (CuvCameraFeatures *self, Camera *camera, const CuvImage *image,
    CuvFeatureEffort effort, GError **error)
{
  const CuvSiftParams params = {
    .contrast_threshold = efforts[effort].contrast_threshold,
    .edge_threshold = 10,
    .sigma = 1.6f,
    .layers = 3,
    .upscale = image->width * image->height <= efforts[effort].max_upscaled_pixels,
    .root = true,
    .max_features = efforts[effort].max_features,
    .bit_depth = BIT_DEPTH,
    .exclusion = camera->device_mask.exclusion,
  };
  CuvDetection found;

  if (!self->sift)
    self->sift = cuv_sift_new (self->stream);
  return cuv_sift_detect (self->sift, image, &params, &found, error)
      && (found.count == 0 || describe (self, camera, (int) found.count, error));
}

static gboolean
update_mask (Camera *camera, CuvStream *stream, const CuvCameraFrame *frame, GError **error)
{
  if (frame->mask && frame->mask == camera->mask)
    return TRUE;
  g_clear_pointer (&camera->mask, g_bytes_unref);
  if (!cuv_device_mask_upload (&camera->device_mask, stream,
          frame->mask ? g_bytes_get_data (frame->mask, NULL) : NULL,
          (CuvSize){ frame->image.width, frame->image.height }, TRUE, error))
    return FALSE;
  camera->mask = frame->mask ? g_bytes_ref (frame->mask) : NULL;
  return TRUE;
}

gboolean
cuv_camera_features_load (CuvCameraFeatures *self, int index, const CuvCameraFrame *frame,
    CuvFeatureEffort effort, GError **error)
{
  Camera *camera = &self->camera[index];
  CuvImage gray;

  forget_keypoints (self, index);
  if (!camera->pyramid)
    camera->pyramid = cuv_pyramid_new (self->stream);
  if (!update_mask (camera, self->stream, frame, error))
    return FALSE;

  const guint8 *mask = camera->device_mask.bytes;

  return cuv_normalizer_run (self->normalizer, &frame->image, BIT_DEPTH, mask, &gray, error)
      && cuv_pyramid_build (camera->pyramid, &gray, BIT_DEPTH, mask, (float) frame->aspect, error)
      && (effort == CUV_FEATURES_NONE || find_features (self, camera, &gray, effort, error));
}

const CuvLevels *
cuv_camera_features_get_levels (const CuvCameraFeatures *self, int camera)
{
  return cuv_pyramid_get_levels (self->camera[camera].pyramid);
}

int
cuv_camera_features_count_keypoints (const CuvCameraFeatures *self, int camera)
{
  return self->camera[camera].features.count;
}

int
cuv_compare_match_ratios (gconstpointer a, gconstpointer b)
{
  const CuvPair *first = a, *second = b;

  return (first->ratio > second->ratio) - (first->ratio < second->ratio);
}

static gboolean
find_matches (CuvCameraFeatures *self, int from, int to, GArray *matches, GError **error)
{
  const CuvMatchParams params = { MAX_RATIO, true, 1, 1 };
  CuvPairs on_device;

  if (self->camera[from].features.count == 0 || self->camera[to].features.count == 0)
    return TRUE;
  if (!self->matcher)
    self->matcher = cuv_matcher_new (self->stream);
  if (!cuv_matcher_run (self->matcher, &self->camera[from].features, &self->camera[to].features,
          &params, &on_device, error))
    return FALSE;

  g_autofree CuvPair *pairs = g_new (CuvPair, 2 * (gsize) on_device.count);

  if (!cuv_copy_bytes (self->stream, CUV_COPY_DOWNLOAD, pairs, on_device.pairs,
          sizeof (CuvPair[2]) * on_device.count, error)
      || !cuv_stream_wait (self->stream, error))
    return FALSE;
  for (gsize i = 0; i < (gsize) on_device.count; i++) {
    if (cuv_pair_is_match (&pairs[2 * i]))
      g_array_append_val (matches, pairs[2 * i]);
  }
  g_array_sort (matches, cuv_compare_match_ratios);
  return TRUE;
}

gboolean
cuv_camera_features_match (
    CuvCameraFeatures *self, int from, int to, const GArray **matches, GError **error)
{
  if (!self->matches[from][to]) {
    g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (CuvPair));

    if (!find_matches (self, from, to, found, error))
      return FALSE;
    self->matches[from][to] = g_steal_pointer (&found);
  }
  *matches = self->matches[from][to];
  return TRUE;
}

void
cuv_camera_features_keep_reference (CuvCameraFeatures *self, int index)
{
  Camera *camera = &self->camera[index];
  CuvPyramid *spare = camera->reference;

  camera->reference = camera->pyramid;
  camera->pyramid = spare;
}

const CuvLevels *
cuv_camera_features_get_reference (const CuvCameraFeatures *self, int camera)
{
  const CuvPyramid *reference = self->camera[camera].reference;

  return reference ? cuv_pyramid_get_levels (reference) : NULL;
}
