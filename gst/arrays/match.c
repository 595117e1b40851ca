/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matches two sets of features, and returns the matches as indices. */
#include "cuda/features/match/match.h"

#include "cuda/runtime/copy.h"
#include "gst/arrays/call.h"

static gconstpointer
upload (GstCudaVisionCall *call, gconstpointer bytes, gsize size)
{
  guint8 *copy = gst_cuda_vision_call_borrow (call, size);

  return copy
          && cuv_copy_bytes (call->stream, CUV_COPY_UPLOAD_PINNED, copy, bytes, size, &call->error)
      ? copy
      : NULL;
}

/* The matcher returns positions, so each keypoint's x is replaced by its index, which a float holds
 * exactly. */
static gboolean
open_features (GstCudaVisionCall *call, const GstCudaVisionKeypoint *keypoints,
    const GstCudaVisionArray *descriptors, CuvFeatures *features)
{
  const CuvArray *items = &descriptors->items;
  const int count = (int) items->shape[0];
  g_autofree CuvKeypoint *numbered = g_memdup2 (keypoints, count * sizeof *numbered);

  for (int i = 0; i < count; i++)
    numbered[i].x = (float) i;
  *features = (CuvFeatures){ upload (call, numbered, count * sizeof *numbered),
    (const float *) items->data, count, (int) items->shape[1] };
  if (!features->keypoints)
    return FALSE;
  if (!gst_cuda_vision_call_is_remote (call, descriptors))
    return gst_cuda_vision_call_open_array (call, descriptors, CUV_ACCESS_READ);
  features->descriptors = upload (call, items->data, count * items->strides[0]);
  return features->descriptors != NULL;
}

static void
find_matches (GstCudaVisionCall *call, const CuvFeatures *sets, double ratio, gint32 *matches)
{
  const gsize count = sets->count;
  const CuvMatchParams params = { (float) ratio, .frame_aspect = 1, .reference_aspect = 1 };
  g_autoptr (CuvMatcher) matcher = cuv_matcher_new (call->stream);
  g_autofree CuvPair *found = g_new (CuvPair, 2 * count);
  CuvPairs pairs;

  if (!cuv_matcher_run (matcher, &sets[0], &sets[1], &params, &pairs, &call->error)
      || !gst_cuda_vision_call_download (call, found, pairs.pairs, 2 * count * sizeof *found))
    return;
  for (gsize i = 0; i < count; i++)
    matches[i] = cuv_pair_is_match (&found[2 * i]) ? (gint32) found[2 * i].u : -1;
}

gboolean
gst_cuda_vision_arrays_match (const GstCudaVisionPlace *place,
    const GstCudaVisionKeypoint *keypoints[2], const GstCudaVisionArray descriptors[2],
    gdouble ratio, gint32 *matches, GError **error)
{
  GstCudaVisionCall call;
  CuvFeatures sets[2];

  if (gst_cuda_vision_call_begin (&call, place)
      && open_features (&call, keypoints[0], &descriptors[0], &sets[0])
      && open_features (&call, keypoints[1], &descriptors[1], &sets[1]))
    find_matches (&call, sets, ratio, matches);
  return gst_cuda_vision_call_end (&call, error);
}
