/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stitcher's rig around cudabatchtensor. Each slot is then one camera's tile, unchanged. */
#pragma once

#include "gst/cudavision/cudavision.h"
#include "tests/support/batch-meta.h"
#include "tests/support/stitch-rig.h"
#include "tests/support/suite.h"

#define BORDER_LEVEL 0x55

static inline StitchRig *
batch_rig_new (const char *properties, gboolean is_live, int n_cameras)
{
  g_autofree char *line =
      g_strconcat ("cudabatchtensor name=s channels=gray dtype=uint8 border-color=0xff555555 ",
          properties, NULL);
  StitchRig *rig = stitch_rig_new_around (line, is_live);

  for (int i = 0; i < n_cameras; i++)
    stitch_rig_link (rig, i, UPLOAD);
  return rig;
}

/* Asserts that each slot shows the tile that its meta names, or else the border. Returns a word for
 * each slot: "camera:index", or "-" for the border. */
static inline char *
batch_describe (GstSample *batch)
{
  const GstCudaVisionBatchInfo info = batch_get_info (batch);
  GstBuffer *buffer = gst_sample_get_buffer (batch);
  guint8 levels[TILE_HEIGHT][TILE_WIDTH];
  GString *words = g_string_new (NULL);

  fail_unless_equals_uint64 (gst_buffer_get_size (buffer), info.size * sizeof levels);
  for (guint i = 0; i < info.size; i++) {
    g_autoptr (Frame) tile = NULL;
    int worst = 0;

    if (i < info.count) {
      const GstCudaVisionSlotInfo slot = batch_get_slot (batch, i);
      const int index = (int) (slot.pts / TILE_PERIOD);

      tile = stitch_tile_new (slot.pad, index);
      g_string_append_printf (words, "%d:%d ", slot.pad, index);
    } else {
      g_string_append (words, "- ");
    }
    fail_unless (gst_buffer_extract (buffer, i * sizeof levels, levels, sizeof levels));
    for (int y = 0; y < TILE_HEIGHT; y++) {
      for (int x = 0; x < TILE_WIDTH; x++)
        worst = MAX (worst, abs (levels[y][x] - (tile ? *frame_at (tile, 0, x, y) : BORDER_LEVEL)));
    }
    fail_if (worst > 1, "the last slot of \"%s\" is %d levels off", words->str, worst);
  }
  return g_strchomp (g_string_free (words, FALSE));
}

/* Pulls a batch, and asserts that those words describe it. */
static inline void
batch_rig_expect (StitchRig *rig, const char *expected)
{
  g_autoptr (GstSample) batch = rig_pull (rig->rig, "sink");
  g_autofree char *words = batch_describe (batch);

  fail_unless_equals_string (words, expected);
}

/* Pushes frame `index` of the first cameras. */
static inline void
batch_rig_push_all (StitchRig *rig, int n_cameras, int index)
{
  for (int i = 0; i < n_cameras; i++)
    stitch_rig_push (rig, i, index);
}
