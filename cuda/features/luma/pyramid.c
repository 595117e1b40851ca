/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/features/luma/pyramid.h"

#include "cuda/features/luma/ideal.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* Pixels across the smallest level. Smaller levels would have too little detail to align. */
#define MIN_SIZE 16

struct CuvPyramid {
  CuvStream *stream;
  CuvBlock *block;
  CuvLevels levels;
};

CuvPyramid *
cuv_pyramid_new (CuvStream *stream)
{
  CuvPyramid *self = g_new0 (CuvPyramid, 1);

  self->stream = stream;
  return self;
}

void
cuv_pyramid_free (CuvPyramid *self)
{
  cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->block, cuv_block_free);
  g_free (self);
}

const CuvLevels *
cuv_pyramid_get_levels (const CuvPyramid *self)
{
  return &self->levels;
}

/* Returns the end of the levels. */
static guintptr
lay_out (CuvLevels *levels, int width, int height, guintptr next)
{
  levels->n_levels = 0;
  do {
    levels->level[levels->n_levels++] =
        (CuvLevel){ cuv_scratch_take (&next, sizeof (guint16) * width * height), width, height };
    width = cuv_divide_up (width, 2);
    height = cuv_divide_up (height, 2);
  } while (MIN (width, height) >= MIN_SIZE && levels->n_levels < CUV_MAX_LEVELS);
  return next;
}

#define MAKE_LEVEL(stream, step, args, error)                                         \
  CUV_RUN_STEP (stream, step, cuv_divide_up ((args).result.width, CUV_LEVEL_THREADS), \
      cuv_divide_up ((args).result.height, CUV_LEVEL_ROWS), CUV_LEVEL_THREADS, args, error)

static gboolean
reserve (CuvPyramid *self, int width, int height, float aspect, GError **error)
{
  if (!cuv_scratch_reserve (&self->block, self->stream, CUV_MEMORY_DEVICE,
          lay_out (&self->levels, width, height, 0), error))
    return FALSE;
  lay_out (&self->levels, width, height, (guintptr) cuv_block_get_data (self->block));
  self->levels.aspect = aspect;
  return TRUE;
}

static gboolean
make_smaller_levels (CuvPyramid *self, GError **error)
{
  const CuvLevel *level = self->levels.level;
  gboolean ok = TRUE;

  for (int i = 1; ok && i < self->levels.n_levels; i++) {
    const CuvNextLevelArgs args = { level[i - 1], level[i] };

    ok = MAKE_LEVEL (self->stream, cuv_pyramid_next, args, error);
  }
  return ok;
}

gboolean
cuv_pyramid_build_reduced (CuvPyramid *self, const CuvImage *image, int bit_depth,
    const guint8 *mask, float aspect, int halvings, GError **error)
{
  const int width = cuv_divide_up (image->width, 1 << halvings);
  const int height = cuv_divide_up (image->height, 1 << halvings);

  if (!reserve (self, width, height, aspect, error))
    return FALSE;

  const CuvFirstLevelArgs args = { *image, bit_depth, halvings, mask, self->levels.level[0] };

  return CUV_RUN_STEP (self->stream, cuv_pyramid_first, cuv_divide_up (width, CUV_LEVEL_THREADS),
             cuv_divide_up (height, CUV_FIRST_LEVEL_ROWS), CUV_LEVEL_THREADS, args, error)
      && make_smaller_levels (self, error);
}

gboolean
cuv_pyramid_build (CuvPyramid *self, const CuvImage *image, int bit_depth, const guint8 *mask,
    float aspect, GError **error)
{
  return cuv_pyramid_build_reduced (self, image, bit_depth, mask, aspect, 0, error);
}

gboolean
cuv_pyramid_build_ideal (
    CuvPyramid *self, const CuvLevels *frame, const CuvLens *lens, GError **error)
{
  if (!reserve (self, frame->level[0].width, frame->level[0].height, frame->aspect, error))
    return FALSE;

  CuvIdealLevelArgs args = { *frame, *lens, self->levels.level[0] };

  args.frame.aspect = 1;
  return MAKE_LEVEL (self->stream, cuv_pyramid_ideal, args, error)
      && make_smaller_levels (self, error);
}
