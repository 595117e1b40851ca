/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionoverlay draws the boxes of regions, and blends overlay compositions. */
#include "tests/regions/regions.h"

#define WIDTH 96
#define HEIGHT 64
#define COLOR 0xffff2010
#define OVERLAY UPLOAD " ! cudavisionoverlay name=overlay region-color=0xffff2010 ! " DOWNLOAD

static gboolean
is_within (GstVideoRectangle box, int margin, int x, int y)
{
  return box_contains (
      (GstVideoRectangle){ box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin },
      x, y);
}

/* A box's outermost pixels have the colour, and nothing changes far from them. */
GST_START_TEST (test_boxes_are_drawn)
{
  static const GstVideoRectangle boxes[] = { { 11, 9, 40, 30 }, { 70, -10, 50, 40 },
    { 60, 50, 0, 0 }, { -1000, -1000, 1000000, 1000000 } };
  g_autoptr (Frame) in = frame_new_noise (frame_formats[__i__], WIDTH, HEIGHT, 1);
  g_autoptr (Frame) expected = frame_new_noise (frame_formats[__i__], WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = rig_new (OVERLAY);
  g_autoptr (Frame) out = regions_process_frame (rig, in, boxes, G_N_ELEMENTS (boxes));

  FOR_EACH_SAMPLE (expected, c, column, row) {
    const int x = column << in->info.finfo->w_sub[c], y = row << in->info.finfo->h_sub[c];

    for (const GstVideoRectangle *box = boxes; box < boxes + 2; box++) {
      if (is_within (*box, 0, x, y) && !is_within (*box, -1, x, y))
        *frame_at (expected, c, column, row) = frame_color (in, c, COLOR);
      else if (is_within (*box, 3, x, y) && !is_within (*box, -4, x, y))
        *frame_at (expected, c, column, row) = FRAME_ANY;
    }
  }
  frame_assert_near (out, expected, in->channel[0].max / 255, "the boxes");

  rig_set (rig, "overlay", "draw-regions", "false");
  g_autoptr (GstSample) plain = regions_process (rig, in, boxes, G_N_ELEMENTS (boxes));

  frame_assert_sample (plain, in, "draw-regions=false");
}
GST_END_TEST;

/* GStreamer takes chroma from one pixel of a block where we average, so the picture has squares of
 * 2x2 pixels. */
static GstVideoOverlayRectangle *
new_rectangle (int x, int y, guint32 seed, GstVideoOverlayFormatFlags flags)
{
  g_autoptr (Frame) picture = frame_new_noise ("BGRA", 40, 24, seed);

  FOR_EACH_SAMPLE (picture, c, column, row)
    *frame_at (picture, c, column, row) = *frame_at (picture, c, column & ~1, row & ~1);
  FOR_EACH_SAMPLE (picture, c, column, row) {
    if (c < 3 && flags & GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA) {
      *frame_at (picture, c, column, row) =
          *frame_at (picture, c, column, row) * *frame_at (picture, 3, column, row) / 255;
    }
  }
  g_autoptr (GstSample) sample = frame_to_sample (picture, &(Layout){ 0, FALSE });

  return gst_video_overlay_rectangle_new_raw (gst_sample_get_buffer (sample), x, y, 40, 24, flags);
}

/* The rectangles overlap, and reach over the frame's edges. */
static GstVideoOverlayComposition *
new_composition (guint32 seed)
{
  g_autoptr (GstVideoOverlayRectangle) plain = new_rectangle (-6, -4, seed, 0);
  g_autoptr (GstVideoOverlayRectangle) faded = new_rectangle (20, 10, seed + 1, 0);
  g_autoptr (GstVideoOverlayRectangle) premultiplied =
      new_rectangle (70, 50, seed + 2, GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA);
  GstVideoOverlayComposition *composition = gst_video_overlay_composition_new (plain);

  gst_video_overlay_rectangle_set_global_alpha (faded, 0.5f);
  gst_video_overlay_composition_add_rectangle (composition, faded);
  gst_video_overlay_composition_add_rectangle (composition, premultiplied);
  return composition;
}

static void
assert_blended (GstSample *actual, const Frame *in, guint32 seed)
{
  g_autoptr (GstVideoOverlayComposition) composition = new_composition (seed);
  g_autoptr (GstSample) sample = frame_to_sample (in, NULL);
  g_autoptr (Frame) out = frame_new_from_sample (actual);
  GstVideoFrame mapped;

  fail_unless (
      gst_video_frame_map (&mapped, &in->info, gst_sample_get_buffer (sample), GST_MAP_READWRITE));
  fail_unless (gst_video_overlay_composition_blend (composition, &mapped));
  gst_video_frame_unmap (&mapped);

  g_autoptr (Frame) expected = frame_new_from_sample (sample);

  frame_assert_near (out, expected, 4, "the composition");
  fail_if (gst_buffer_get_video_overlay_composition_meta (gst_sample_get_buffer (actual)));
}

/* GStreamer blends by BT.709, whatever the caps say. */
static const char *const formats[] = { "RGB", "BGR", "NV12,colorimetry=bt709",
  "I420,colorimetry=bt709", "YUY2,colorimetry=bt709", "Y444,colorimetry=bt709", "RGBA" };

static Frame *
new_background (const char *format)
{
  Frame *frame = frame_new_noise (format, WIDTH, HEIGHT, 9);

  /* GStreamer's rounding errors grow as the frame becomes transparent. */
  FOR_EACH_SAMPLE (frame, c, x, y)
    *frame_at (frame, c, x, y) |= c == 3 ? 0xc0 : 0;
  return frame;
}

/* Each composition is shown twice, so its pixels are reused once and then replaced. */
GST_START_TEST (test_composition_is_blended)
{
  g_autoptr (Frame) in = new_background (formats[__i__]);
  g_autoptr (Rig) rig = rig_new (OVERLAY);

  for (guint32 seed = 10; seed <= 20; seed += 10) {
    g_autoptr (GstVideoOverlayComposition) composition = new_composition (seed);
    g_autoptr (GstSample) sample = frame_to_sample (in, NULL);

    gst_buffer_add_video_overlay_composition_meta (gst_sample_get_buffer (sample), composition);
    for (int i = 0; i < 2; i++) {
      g_autoptr (GstSample) out = rig_process_sample (rig, sample);

      assert_blended (out, in, seed);
    }
  }
}
GST_END_TEST;

static GstVideoOverlayComposition *
draw (GstElement *element, GstSample *sample, gpointer unused)
{
  return new_composition (1);
}

static GstPadProbeReturn
note_composition (GstPad *pad, GstPadProbeInfo *probe, gpointer seen)
{
  *(gboolean *) seen = gst_buffer_get_video_overlay_composition_meta (probe->data) != NULL;
  return GST_PAD_PROBE_OK;
}

/* After the upload, the element must attach its composition. Before it, it may blend by itself. */
GST_START_TEST (test_composition_is_negotiated)
{
  gboolean seen = FALSE;
  g_autoptr (Frame) in = new_background (formats[2]);
  g_autoptr (Rig) rig = rig_new ("%s ! cudavisionoverlay name=overlay ! " DOWNLOAD,
      __i__ ? UPLOAD " ! overlaycomposition name=text" : "overlaycomposition name=text ! " UPLOAD);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "overlay"), "sink");

  g_signal_connect (rig_element (rig, "text"), "draw", G_CALLBACK (draw), NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, note_composition, &seen, NULL);
  g_autoptr (GstSample) out = rig_process (rig, in);

  assert_blended (out, in, 1);
  fail_unless (seen || __i__ == 0, "a frame on the device was blended on the CPU");
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("overlaycomposition");

  tcase_add_loop_test (quick, test_boxes_are_drawn, 0, FRAME_N_FORMATS);
  tcase_add_loop_test (quick, test_composition_is_blended, 0, G_N_ELEMENTS (formats));
  if (suite_can_run (factory != NULL, "overlaycomposition is not installed"))
    tcase_add_loop_test (quick, test_composition_is_negotiated, 0, 2);
}
