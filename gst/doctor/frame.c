/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shifts one frame of a bright disc, and checks its pixels and each detector's strongest keypoint.
 * The frame is pushed from this thread, so nothing is needed but GStreamer's core elements. */
#include <gst/cudavision/cudavision.h>
#include <math.h>

#include "gst/doctor/doctor.h"

#define WIDTH 96
#define HEIGHT 64
#define DISC_X 40
#define DISC_Y 30
#define DISC_RADIUS 6
#define SHIFT_X 5
#define SHIFT_Y 3
#define KEYPOINT_TOLERANCE 1.0 /* in pixels */

/* The sink "device" gets SIFT's features, and "host" gets SURF's if the build has it. */
#define LAUNCH_LINE                                                               \
  "cudavisionupload name=upload ! cudawarpperspective matrix=1,0,%d,0,1,%d,0,0,1" \
  " ! cudasift ! tee name=both ! fakesink name=device async=false"                \
  " both. ! %s ! cudavisiondownload ! video/x-raw ! fakesink name=host async=false"

static guint8
get_disc_pixel (int x, int y)
{
  return hypot (x - DISC_X, y - DISC_Y) <= DISC_RADIUS ? 255 : 0;
}

static GstFlowReturn
push_frame (GstElement *pipeline)
{
  g_autoptr (GstElement) upload = gst_bin_get_by_name (GST_BIN (pipeline), "upload");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (upload, "sink");
  guint8 pixels[HEIGHT][WIDTH];
  GstVideoInfo info;
  GstSegment segment;

  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++)
      pixels[y][x] = get_disc_pixel (x, y);
  }
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  gst_segment_init (&segment, GST_FORMAT_TIME);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  gst_pad_send_event (pad, gst_event_new_stream_start ("doctor"));
  gst_pad_send_event (pad, gst_event_new_caps (caps));
  gst_pad_send_event (pad, gst_event_new_segment (&segment));
  return gst_pad_chain (pad, gst_buffer_new_memdup (pixels, sizeof pixels));
}

static GstSample *
get_sample (GstElement *pipeline, const char *sink_name)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), sink_name);
  GstSample *sample;

  g_object_get (sink, "last-sample", &sample, NULL);
  return sample;
}

/* Warnings count too, since one of them tells of the fallback to the CPU. Returns whether there was
 * an error. */
static gboolean
print_bus_problems (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GstMessage *message;
  gboolean failed = FALSE;

  while ((message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))) {
    g_autoptr (GError) error = NULL;

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, &error, NULL);
      failed = TRUE;
    } else {
      gst_message_parse_warning (message, &error, NULL);
    }
    doctor_print_problem ("%s", error->message);
    gst_message_unref (message);
  }
  return failed;
}

static void
describe_backend (GstSample *on_device)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCudaVisionView) view =
      gst_cuda_vision_view_new (gst_sample_get_buffer (on_device), NULL, GST_MAP_READ, &error);

  if (!view)
    doctor_print_problem ("%s", error->message);
  else if (view->device_id == GST_CUDA_VISION_DEVICE_CPU)
    doctor_print ("Back end", "CPU");
  else
    doctor_print ("Back end", "CUDA, on GPU %d", view->device_id);
}

static void
check_pixels (GstSample *sample)
{
  GstVideoInfo info;
  GstVideoFrame frame;
  int wrong = 0;

  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) || info.width != WIDTH
      || info.height != HEIGHT
      || !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ)) {
    doctor_print_problem ("The warped frame cannot be read");
    return;
  }
  for (int y = 0; y < HEIGHT; y++) {
    const guint8 *row = (guint8 *) frame.data[0] + (gsize) y * frame.info.stride[0];

    for (int x = 0; x < WIDTH; x++)
      wrong += row[x] != get_disc_pixel (x - SHIFT_X, y - SHIFT_Y);
  }
  gst_video_frame_unmap (&frame);

  if (wrong > 0)
    doctor_print_problem ("The warp gives %d wrong pixels of %d", wrong, WIDTH * HEIGHT);
  else
    doctor_print ("Warp", "every pixel is right");
}

static void
check_keypoint (GstSample *sample, const char *detector)
{
  GstCudaVisionFeaturesInfo features;
  GstCudaVisionKeypoint strongest;

  if (gst_cuda_vision_read_features (gst_sample_get_buffer (sample), &features, NULL)
      && features.count > 0
      && gst_buffer_extract (features.keypoints, 0, &strongest, sizeof strongest)
          == sizeof strongest
      && hypotf (strongest.x - (DISC_X + SHIFT_X), strongest.y - (DISC_Y + SHIFT_Y))
          <= KEYPOINT_TOLERANCE)
    doctor_print (detector, "the strongest keypoint is right");
  else
    doctor_print_problem ("%s does not find the keypoint that the frame has", detector);
}

static void
run (GstElement *pipeline, gboolean has_surf)
{
  const gboolean flowed =
      gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE
      && push_frame (pipeline) == GST_FLOW_OK;
  g_autoptr (GstSample) on_device = get_sample (pipeline, "device");
  g_autoptr (GstSample) on_host = get_sample (pipeline, "host");

  if (print_bus_problems (pipeline))
    return;
  if (!flowed || !on_device || !on_host) {
    doctor_print_problem ("The frame did not come through. GST_DEBUG=3 may show why");
    return;
  }
  describe_backend (on_device);
  check_pixels (on_host);
  check_keypoint (on_device, "SIFT");
  if (has_surf)
    check_keypoint (on_host, "SURF");
  else
    doctor_print ("SURF", "not in this build");
}

void
doctor_check_frame (void)
{
  g_autoptr (GstElementFactory) surf = gst_element_factory_find ("cudasurf");
  g_autofree char *line =
      g_strdup_printf (LAUNCH_LINE, SHIFT_X, SHIFT_Y, surf ? "cudasurf" : "identity");
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  if (!pipeline) {
    doctor_print_problem ("The pipeline cannot be made: %s", error->message);
    return;
  }
  run (pipeline, surf != NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
