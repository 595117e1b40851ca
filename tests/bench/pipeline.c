/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the cases that run whole pipelines share. */
#include <string.h>

#include "tests/bench/bench.h"

void
load_plugin (const Bench *bench)
{
  static GstPlugin *plugin;

  if (!plugin)
    MUST (plugin = gst_plugin_load_file (bench->plugin, &error));
}

GstElement *
parse_pipeline (const Bench *bench, const char *format, ...)
{
  GstElement *pipeline;
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  load_plugin (bench);
  MUST (pipeline = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error));
  return pipeline;
}

void
push_frame (GstElement *pipeline, GstBuffer *frame)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  GstFlowReturn flow;

  g_signal_emit_by_name (source, "push-buffer", frame, &flow);
  MUST (flow == GST_FLOW_OK);
}

void
probe (GstElement *pipeline, const char *element, const char *pad, GstPadProbeCallback callback,
    gpointer data)
{
  g_autoptr (GstElement) owner = gst_bin_get_by_name (GST_BIN (pipeline), element);
  g_autoptr (GstPad) found = gst_element_get_static_pad (owner, pad);

  gst_pad_add_probe (found, GST_PAD_PROBE_TYPE_BUFFER, callback, data, NULL);
}

static gboolean
wait_for_end (GstElement *pipeline, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, 120 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (!message)
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED, "the pipeline has stalled");
  else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, error, NULL);
  return message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
}

void
finish_pipeline (GstElement *pipeline)
{
  MUST (wait_for_end (pipeline, &error));
}

void
free_pipeline (GstElement *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
}

typedef struct {
  CuvStream *all_streams;
  Span span;
  int count;
  double first, last;
} Timer;

/* Frames arrive before they are finished, so both ends of the span wait for the device. */
static GstPadProbeReturn
time_span (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Timer *timer = data;
  const int index = ++timer->count - timer->span.warm_up;

  if ((index == 0 || index == timer->span.frames) && cuv_stream_wait (timer->all_streams, NULL))
    *(index == 0 ? &timer->first : &timer->last) = now_us ();
  return GST_PAD_PROBE_OK;
}

gboolean
time_pipeline (
    Bench *bench, GstElement *pipeline, const char *element, Span span, double *us, GError **error)
{
  g_autoptr (CuvStream) all_streams = cuv_stream_borrow (bench->device, CUV_ALL_STREAMS);
  Timer timer = { all_streams, span };

  probe (pipeline, element, "src", time_span, &timer);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  const gboolean has_ended = wait_for_end (pipeline, error);

  free_pipeline (pipeline);
  if (has_ended && (timer.first == 0 || timer.last == 0)) {
    g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED,
        "the device failed, or only %d frames came out", timer.count);
    return FALSE;
  }
  *us = (timer.last - timer.first) / span.frames;
  return has_ended;
}

GstBuffer *
to_nv12 (Bench *bench, const Picture *gray)
{
  const gsize luma_bytes = gray->info.size, size = luma_bytes * 3 / 2;
  guint8 *frame = g_realloc (block_read (gray->block, bench->stream), size);

  MUST (gray->info.width % CUV_ALIGNMENT == 0);
  memset (frame + luma_bytes, 128, size - luma_bytes);
  return gst_buffer_new_wrapped (frame, size);
}

GstPadProbeReturn
count_inliers (GstPad *pad, GstPadProbeInfo *info, gpointer inliers)
{
  GstCustomMeta *meta =
      gst_buffer_get_custom_meta (GST_PAD_PROBE_INFO_BUFFER (info), "GstCudaVisionHomographyMeta");

  MUST (meta && gst_structure_get_uint (gst_custom_meta_get_structure (meta), "inliers", inliers)
      && *(guint *) inliers > 0);
  return GST_PAD_PROBE_OK;
}
