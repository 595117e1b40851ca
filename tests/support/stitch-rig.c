/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/stitch-rig.h"

#include <gst/check/gstcheck.h>
#include <gst/check/gsttestclock.h>

#define PATIENCE (120 * GST_SECOND)

StitchRig *
stitch_rig_new_around (const char *line, gboolean is_live)
{
  StitchRig *self = g_new0 (StitchRig, 1);

  self->rig = rig_new_with_source ("%s", line);
  if (is_live) {
    self->clock = gst_test_clock_new ();
    gst_pipeline_use_clock (GST_PIPELINE (self->rig->pipeline), self->clock);
  }
  return self;
}

StitchRig *
stitch_rig_new (const char *output, gboolean is_live)
{
  g_autofree char *line = g_strconcat (PLAIN_STITCH " ! ", output, NULL);

  return stitch_rig_new_around (line, is_live);
}

StitchRig *
stitch_rig_new_row (const char *output, gboolean is_live, int n_cameras)
{
  StitchRig *self = stitch_rig_new (output, is_live);

  for (int i = 0; i < n_cameras; i++)
    stitch_rig_add (self, i, UPLOAD);
  return self;
}

void
stitch_rig_stop (StitchRig *self)
{
  rig_stop (self->rig);
  for (guint i = 0; i < G_N_ELEMENTS (self->camera); i++) {
    if (self->camera[i].source)
      gst_pad_set_active (self->camera[i].source, FALSE);
  }
}

void
stitch_rig_free (StitchRig *self)
{
  stitch_rig_stop (self);
  for (guint i = 0; i < G_N_ELEMENTS (self->camera); i++) {
    if (self->camera[i].source)
      stitch_rig_remove (self, (int) i);
  }
  rig_free (self->rig);
  gst_clear_object (&self->clock);
  g_free (self);
}

static gboolean
answer_query (GstPad *source, GstObject *parent, GstQuery *query)
{
  const StitchRig *self = gst_pad_get_element_private (source);

  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return gst_pad_query_default (source, parent, query);
  gst_query_set_latency (query, self->clock != NULL, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

void
stitch_rig_link (StitchRig *self, int number, const char *front)
{
  g_autofree char *name = g_strdup_printf ("sink_%d", number);
  GstElement *bin = gst_parse_bin_from_description (front, TRUE, NULL);
  g_autoptr (GstPad) entrance = gst_element_get_static_pad (bin, "sink");
  g_autoptr (GstPad) way_out = gst_element_get_static_pad (bin, "src");
  GstPad *pad = gst_element_request_pad_simple (rig_element (self->rig, "s"), name);
  GstPad *source = gst_object_ref_sink (gst_pad_new ("camera", GST_PAD_SRC));

  gst_pad_set_element_private (source, self);
  gst_pad_set_query_function (source, answer_query);
  gst_bin_add (GST_BIN (self->rig->pipeline), bin);
  fail_unless_equals_int (gst_pad_link (source, entrance), GST_PAD_LINK_OK);
  fail_unless_equals_int (gst_pad_link (way_out, pad), GST_PAD_LINK_OK);
  fail_unless (gst_element_sync_state_with_parent (bin));

  self->camera[number].source = source;
  self->camera[number].pad = pad;
  self->camera[number].front = bin;
}

void
stitch_rig_add (StitchRig *self, int number, const char *front)
{
  g_autofree char *matrix = g_strdup_printf ("1,0,%d,0,1,0", number * TILE_WIDTH);

  stitch_rig_link (self, number, front);
  g_object_set (self->camera[number].pad, "matrix", matrix, NULL);
}

void
stitch_rig_remove (StitchRig *self, int number)
{
  g_autoptr (GstPad) pad = g_steal_pointer (&self->camera[number].pad);

  if (GST_OBJECT_PARENT (pad))
    gst_element_release_request_pad (rig_element (self->rig, "s"), pad);
  gst_element_set_state (self->camera[number].front, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (self->rig->pipeline), self->camera[number].front);
  gst_clear_object (&self->camera[number].source);
}

GstPad *
stitch_rig_peek_output (StitchRig *self)
{
  return rig_element (self->rig, "s")->srcpads->data;
}

Frame *
stitch_tile_new (int number, int index)
{
  return frame_new_noise ("GRAY8,framerate=25/1", TILE_WIDTH, TILE_HEIGHT, 100 * number + index);
}

GstSample *
stitch_sample_new (const Frame *frame, int index)
{
  GstSample *sample = frame_to_sample (frame, NULL);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  const GstClockTime period = frame->info.fps_n > 0
      ? gst_util_uint64_scale_int (GST_SECOND, frame->info.fps_d, frame->info.fps_n)
      : TILE_PERIOD;

  GST_BUFFER_PTS (buffer) = index * period;
  GST_BUFFER_DURATION (buffer) = period;
  return sample;
}

/* Returns the camera's pad, after starting whatever has not been started. */
static GstPad *
begin_stream (StitchRig *self, int number)
{
  GstPad *source = self->camera[number].source;

  if (!self->rig->playing)
    rig_start (self->rig);
  if (!gst_pad_is_active (source)) {
    gst_pad_set_active (source, TRUE);
    gst_pad_push_event (source, gst_event_new_stream_start ("camera"));
  }
  return source;
}

GstFlowReturn
stitch_rig_push_sample (StitchRig *self, int number, GstSample *sample)
{
  GstPad *source = begin_stream (self, number);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (source);
  g_autoptr (GstEvent) known_segment = gst_pad_get_sticky_event (source, GST_EVENT_SEGMENT, 0);
  GstSegment segment;

  if (!caps || !gst_caps_is_equal (caps, gst_sample_get_caps (sample)))
    gst_pad_push_event (source, gst_event_new_caps (gst_sample_get_caps (sample)));
  if (!known_segment) {
    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_pad_push_event (source, gst_event_new_segment (&segment));
  }
  return gst_pad_push (source, gst_buffer_ref (gst_sample_get_buffer (sample)));
}

void
stitch_rig_push_frame (StitchRig *self, int number, const Frame *frame, int index)
{
  g_autoptr (GstSample) sample = stitch_sample_new (frame, index);

  fail_unless_equals_int (stitch_rig_push_sample (self, number, sample), GST_FLOW_OK);
}

void
stitch_rig_push (StitchRig *self, int number, int index)
{
  g_autoptr (Frame) tile = stitch_tile_new (number, index);

  stitch_rig_push_frame (self, number, tile, index);
}

void
stitch_rig_push_event (StitchRig *self, int number, GstEvent *event)
{
  gst_pad_push_event (begin_stream (self, number), event);
}

static void
assert_row (GstSample *sample, int index, const char *tiles)
{
  const int n_tiles = (int) strlen (tiles);
  g_autoptr (Frame) expected = frame_new ("GRAY8", n_tiles * TILE_WIDTH, TILE_HEIGHT);

  for (int i = 0; i < n_tiles; i++) {
    g_autoptr (Frame) tile = tiles[i] == '-' ? NULL : stitch_tile_new (i, tiles[i] - '0');

    if (tile)
      frame_paste (expected, tile, i * TILE_WIDTH, 0);
  }
  fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), index * TILE_PERIOD);
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (gst_sample_get_buffer (sample)), TILE_PERIOD);
  frame_assert_sample (sample, expected, tiles);
}

void
stitch_rig_expect (StitchRig *self, int index, const char *tiles)
{
  g_autoptr (GstSample) sample = rig_pull (self->rig, "sink");

  assert_row (sample, index, tiles);
}

/* The element begins its wait anew whenever something arrives, so one release may not be enough. */
void
stitch_rig_expect_at_deadline (StitchRig *self, int index, const char *tiles)
{
  GstTestClock *clock = GST_TEST_CLOCK (self->clock);
  g_autoptr (GstSample) sample = NULL;

  gst_test_clock_set_time (clock, (index + 1) * TILE_PERIOD);
  for (GstClockTime waited = 0; !sample; waited += GST_MSECOND) {
    GstClockID released = gst_test_clock_process_next_clock_id (clock);

    g_clear_pointer (&released, gst_clock_id_unref);
    g_signal_emit_by_name (
        rig_element (self->rig, "sink"), "try-pull-sample", (GstClockTime) GST_MSECOND, &sample);
    fail_if (waited > PATIENCE, "frame %d did not come at its deadline", index);
  }
  assert_row (sample, index, tiles);
}

void
stitch_rig_expect_end (Rig *rig)
{
  g_autoptr (GstSample) extra = NULL;
  gboolean has_ended;

  g_signal_emit_by_name (
      rig_element (rig, "sink"), "try-pull-sample", (GstClockTime) PATIENCE, &extra);
  g_object_get (rig_element (rig, "sink"), "eos", &has_ended, NULL);
  fail_if (extra, "a frame too many");
  fail_unless (has_ended);
  fail_if (rig_pop_message (rig, GST_MESSAGE_ERROR));
}
