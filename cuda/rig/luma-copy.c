/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/luma-copy.h"

#include "cuda/features/luma/pyramid.h"
#include "cuda/runtime/copy.h"

void
cuv_luma_copy_clear (CuvLumaCopy *self)
{
  g_clear_pointer (&self->samples, g_free);
}

gboolean
cuv_luma_copy_load (
    CuvLumaCopy *self, CuvStream *stream, const CuvImage *frame, int max_side, GError **error)
{
  g_autoptr (CuvPyramid) pyramid = cuv_pyramid_new (stream);
  int halvings = 0;

  while (MAX (frame->width, frame->height) > max_side << halvings)
    halvings++;
  if (!cuv_pyramid_build_reduced (pyramid, frame, 16, NULL, 1, halvings, error))
    return FALSE;

  const CuvLevel level = cuv_pyramid_get_levels (pyramid)->level[0];
  const gsize bytes = sizeof *level.data * level.width * level.height;

  *self = (CuvLumaCopy){ g_realloc (self->samples, bytes), { level.width, level.height },
    { frame->width, frame->height }, (float) (1 << halvings) };
  return cuv_copy_bytes (stream, CUV_COPY_DOWNLOAD, self->samples, level.data, bytes, error)
      && cuv_stream_wait (stream, error);
}

float
cuv_luma_copy_read (const CuvLumaCopy *self, CuvSpot at)
{
  const CuvLevel level = { self->samples, self->size.width, self->size.height };
  const float x = (at.x + 0.5f) / self->scale - 0.5f, y = (at.y + 0.5f) / self->scale - 0.5f;

  if (!(at.x >= 0 && at.x <= (float) (self->frame.width - 1) && at.y >= 0
          && at.y <= (float) (self->frame.height - 1)))
    return NAN;
  return cuv_level_read (&level, x, y);
}
