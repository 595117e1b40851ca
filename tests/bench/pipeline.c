/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the cases that run whole pipelines share. */
#include <math.h>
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
append_still_camera (GString *line, int frames)
{
  g_string_append_printf (line,
      "videotestsrc pattern=snow num-buffers=1 "
      "! video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1 ! cudavisionupload "
      "! video/x-raw(memory:CUDAVisionMemory) ! imagefreeze num-buffers=%d "
      "! video/x-raw(memory:CUDAVisionMemory),framerate=30/1 ",
      frames);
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

/* Two sine waves with these numbers of periods in a cycle. The result lies between -1 and 1. */
static double
sway (int index, int slow, int fast)
{
  const double phase = 2 * G_PI * index / SHAKE_CYCLE;

  return 0.7 * sin (slow * phase + fast) + 0.3 * sin (fast * phase + slow);
}

GstBuffer *
shake_camera (Bench *bench, const Picture *scene, int index)
{
  const int width = scene->info.width, height = scene->info.height;
  const double x = 20 * sway (index, 1, 7), y = 20 * sway (index, 2, 9);
  const double roll = 0.01 * sway (index, 3, 5), c = cos (roll), s = sin (roll);
  const double centre_x = width / 2.0, centre_y = height / 2.0;
  const double left = centre_x + x - c * centre_x + s * centre_y;
  const double top = centre_y + y - s * centre_x - c * centre_y;
  const CuvWarpParams params = { { { { c, -s, left, s, c, top, 0, 0, 1 } } },
    CUV_INTERPOLATION_LINEAR, CUV_BORDER_REFLECT };
  g_autoptr (Picture) seen =
      picture_new (bench->device, GST_VIDEO_FORMAT_GRAY8, width, height, CUV_ALIGNMENT);

  MUST (cuv_warp (bench->stream, &seen->image, &scene->image, &params, NULL, &error));
  return to_nv12 (bench, seen);
}

GstSample *
load_sample (const Bench *bench, const char *name, int width, int height)
{
  g_autoptr (GBytes) pixels = load_frame (bench, name, width, height);

  if (!pixels)
    return NULL;

  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped_bytes (pixels);
  g_autoptr (GstCaps) caps =
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width", G_TYPE_INT,
          width, "height", G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, 30, 1, NULL);
  return gst_sample_new (buffer, caps, NULL, NULL);
}
