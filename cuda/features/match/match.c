/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/features/match/match.h"

#include "cuda/features/match/backends.h"
#include "cuda/runtime/capacity.h"
#include "cuda/runtime/scratch.h"

/* The scratch memory holds at least this many features, so that small counts never reallocate. */
#define MIN_CAPACITY 4096

struct CuvMatcher {
  CuvStream *stream;
  CuvBlock *scratch;
  gboolean counters_are_clear; /* the last run on this scratch was queued in full */
};

CuvMatcher *
cuv_matcher_new (CuvStream *stream)
{
  CuvMatcher *matcher = g_new0 (CuvMatcher, 1);

  matcher->stream = stream;
  return matcher;
}

void
cuv_matcher_free (CuvMatcher *matcher)
{
  cuv_stream_wait (matcher->stream, NULL);
  g_clear_pointer (&matcher->scratch, cuv_block_free);
  g_free (matcher);
}

/* Returns the end of the scratch. */
static guintptr
lay_out (CuvMatchArgs *args, gboolean on_gpu, guintptr next)
{
  const gsize size = CUV_PACKED_SIZE (args->set[CUV_FRAME].features.descriptor_size);
  const int most =
      MAX (args->set[CUV_FRAME].features.count, args->set[CUV_REFERENCE].features.count);
  const gsize capacity = cuv_capacity_for (most, MIN_CAPACITY);

  if (on_gpu) {
    /* The counters come first, so that they stay in place when the counts change. */
    args->counters = cuv_scratch_take (&next, sizeof *args->counters);
    for (CuvPackedSet *set = args->set; set < args->set + 2; set++) {
      set->packed = cuv_scratch_take (&next, capacity * size * sizeof (guint16));
      set->index = cuv_scratch_take (&next, capacity * sizeof *set->index);
      set->bias = cuv_scratch_take (&next, capacity * sizeof *set->bias);
    }
    args->shortlists = cuv_scratch_take (&next, capacity * sizeof *args->shortlists);
    args->candidates =
        cuv_scratch_take (&next, capacity * CUV_MAX_CANDIDATES * sizeof *args->candidates);
  }
  args->claims = cuv_scratch_take (&next, capacity * sizeof *args->claims);
  args->pairs = cuv_scratch_take (&next, capacity * 2 * sizeof *args->pairs);
  args->match_bits = cuv_scratch_take (&next, capacity / 8);
  return next;
}

gboolean
cuv_matcher_run (CuvMatcher *matcher, const CuvFeatures *frame, const CuvFeatures *reference,
    const CuvMatchParams *params, CuvPairs *pairs, GError **error)
{
  const gboolean on_gpu = cuv_device_is_cuda (cuv_stream_get_device (matcher->stream));
  CuvMatchArgs args = { .set = { { *frame }, { *reference } }, .params = *params };

  g_return_val_if_fail (MAX (frame->count, reference->count) <= CUV_MAX_FEATURES, FALSE);

  /* This precedes the early return, so that empty frames too let oversized scratch be freed. */
  const gsize size = lay_out (&args, on_gpu, 0);
  if (!cuv_block_still_suits (matcher->scratch, size)) {
    matcher->counters_are_clear = FALSE;
    if (!cuv_scratch_replace (&matcher->scratch, matcher->stream, CUV_MEMORY_DEVICE, size, error))
      return FALSE;
  }

  *pairs = (CuvPairs){ 0 };
  if (frame->count == 0)
    return TRUE;

  g_return_val_if_fail (cuv_descriptor_size_is_valid (frame->descriptor_size), FALSE);
  g_return_val_if_fail (
      reference->count == 0 || reference->descriptor_size == frame->descriptor_size, FALSE);

  lay_out (&args, on_gpu, (guintptr) cuv_block_get_data (matcher->scratch));
  *pairs = (CuvPairs){ args.pairs, args.match_bits, frame->count };

  if (!on_gpu)
    return cuv_match_on_cpu (matcher->stream, &args, error);
  matcher->counters_are_clear =
      cuv_match_on_gpu (matcher->stream, &args, matcher->counters_are_clear, error);
  return matcher->counters_are_clear;
}
