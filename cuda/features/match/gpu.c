/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches that make up matching on the GPU. */
#include "cuda/features/match/backends.h"
#include "cuda/runtime/backend.h"

/* The reference is cut into slices of at least MIN_SLICE descriptors until there are this many
 * blocks, which fills the GPU even if the frame has few features. Both were chosen by hand. */
#define MATCH_BLOCKS_PER_MULTIPROCESSOR 8
#define MIN_SLICE 128

static const char *const best_kernels[] = { "cuv_match_best_64", "cuv_match_best_128",
  "cuv_match_best_256" };
static const char *const list_kernels[] = { "cuv_match_list_64", "cuv_match_list_128",
  "cuv_match_list_256" };

static gboolean
launch (CuvStream *stream, const CuvMatchArgs *args, const char *kernel, int blocks_x, int blocks_y,
    int threads, GError **error)
{
  return cuv_launch (
      stream, &(CuvLaunch){ kernel, blocks_x, blocks_y, threads, args, sizeof *args }, error);
}

gboolean
cuv_match_on_gpu (
    CuvStream *stream, const CuvMatchArgs *args, gboolean counters_are_clear, GError **error)
{
  const CuvFeatures *frame = &args->set[CUV_FRAME].features,
                    *reference = &args->set[CUV_REFERENCE].features;
  const int size = frame->descriptor_size, packed_size = CUV_PACKED_SIZE (size);
  const char *pairs = size == 64 ? "cuv_match_pairs_64"
      : size == 128              ? "cuv_match_pairs_128"
                                 : "cuv_match_pairs_any";
  const int pack_blocks = cuv_divide_up (MAX (frame->count, reference->count), CUV_PACK_THREADS);
  const int pair_blocks = cuv_divide_up (frame->count, CUV_PAIR_THREADS / CUV_PAIR_LANES);
  /* Each sign may end in a block that is not full. */
  const int blocks =
      cuv_divide_up (frame->count, CUV_MATCH_WARPS * CUV_MATCH_QUERIES (packed_size)) + 1;
  const int wanted = MATCH_BLOCKS_PER_MULTIPROCESSOR * stream->device->multiprocessors / blocks;
  const int slices = MAX (MIN (wanted, reference->count / 2 / MIN_SLICE), 1);

  return (counters_are_clear || launch (stream, args, "cuv_match_clear", 1, 1, 1, error))
      && launch (stream, args, "cuv_match_pack", pack_blocks, 2, CUV_PACK_THREADS, error)
      && launch (stream, args, best_kernels[packed_size / 128], blocks, slices,
          32 * CUV_MATCH_WARPS, error)
      && launch (stream, args, list_kernels[packed_size / 128], blocks, slices,
          32 * CUV_MATCH_WARPS, error)
      && launch (stream, args, pairs, pair_blocks, 1, CUV_PAIR_THREADS, error);
}
