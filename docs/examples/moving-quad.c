/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Zooms in by moving the warp's quad while the pipeline plays, and reads each frame's keypoints.
 *
 *   cc moving-quad.c -o moving-quad $(pkg-config --cflags --libs gstreamer-cudavision-1.0)
 *   ./moving-quad picture.png */
#include <gst/cudavision/cudavision.h>

/* A probe runs in the streaming thread, so the change applies to exactly this frame. */
static GstPadProbeReturn
move_quad (GstPad *pad, GstPadProbeInfo *probe, gpointer frames)
{
  int near = 5 * (*(int *) frames)++, far = 100 - near;
  g_autofree char *quad = g_strdup_printf (
      "%d%%,%d%% %d%%,%d%% %d%%,%d%% %d%%,%d%%", near, near, far, near, far, far, near, far);

  g_object_set (GST_PAD_PARENT (pad), "src-quad", quad, NULL);
  return GST_PAD_PROBE_OK;
}

static void
print_keypoints (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer unused)
{
  GstCudaVisionFeaturesInfo features;
  g_autoptr (GError) error = NULL;
  GstMapInfo map;

  if (!gst_cuda_vision_read_features (buffer, &features, &error)) {
    g_printerr ("%s\n", error->message);
  } else if (features.count > 0 && gst_buffer_map (features.keypoints, &map, GST_MAP_READ)) {
    const GstCudaVisionKeypoint *strongest = (const GstCudaVisionKeypoint *) map.data;

    g_print ("%u keypoints, the strongest at %.1f,%.1f with size %.0f\n", features.count,
        strongest->x, strongest->y, strongest->size);
    gst_buffer_unmap (features.keypoints, &map);
  }
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  int frames = 0;

  gst_init (&argc, &argv);

  g_autoptr (GstElementFactory) surf = gst_element_factory_find ("cudasurf");
  g_autofree char *line = g_strdup_printf (
      "filesrc name=file ! decodebin ! videoconvert ! imagefreeze num-buffers=5 ! cudavisionupload"
      " ! cudawarpperspective name=warp ! %s ! fakesink name=sink signal-handoffs=true",
      surf ? "cudasurf" : "cudasift");
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, &error);

  if (error || argc != 2) {
    g_printerr ("%s\n", error ? error->message : "Usage: moving-quad PICTURE");
    return 1;
  }

  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) warp = gst_bin_get_by_name (GST_BIN (pipeline), "warp");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (warp, "sink");

  g_object_set (file, "location", argv[1], NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, move_quad, &frames, NULL);
  g_signal_connect (sink, "handoff", G_CALLBACK (print_keypoints), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS)
    return 0;
  gst_message_parse_error (end, &error, NULL);
  g_printerr ("%s: %s\n", argv[1], error->message);
  return 1;
}
