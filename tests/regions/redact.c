/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaredact leaves nothing of a region but the means of a few cells, and changes nothing else. */
#include "config.h"

#include "tests/regions/regions.h"

#define WIDTH 97
#define HEIGHT 67

typedef enum { PIXELATE, BLUR, FILL, N_MODES } Mode;

static const char *const modes[N_MODES] = { "pixelate", "blur", "fill" };

/* At odd coordinates, over each edge of the frame, and overlapping. */
static const GstVideoRectangle boxes[] = { { 21, 13, 41, 31 }, { -5, -7, 16, 18 },
  { 81, 51, 40, 40 }, { 51, 35, 20, 20 }, { 75, 0, 22, 9 } };

static Rig *
redact_rig_new (Mode mode, const char *properties)
{
  return rig_new (UPLOAD " ! cudaredact mode=%s %s ! " DOWNLOAD, modes[mode], properties);
}

/* Whether a sample belongs to a pixel that shares its chroma with one in a box. */
static gboolean
is_hidden (const Frame *frame, int c, int x, int y, const GstVideoRectangle *hidden, int count)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const int width = 1 << format->w_sub[1];
  const int height = 1 << (format->h_sub[1] << GST_VIDEO_INFO_IS_INTERLACED (&frame->info));
  const int left = (x << format->w_sub[c]) & -width, top = (y << format->h_sub[c]) & -height;

  for (int i = 0; i < count * width * height; i++) {
    if (box_contains (hidden[i % count], left + i / count % width, top + i / count / width))
      return TRUE;
  }
  return FALSE;
}

/* A checkerboard around a level that differs by channel. Every cell's mean is near that level. */
static int
get_level (const Frame *frame, int c)
{
  return frame->channel[c].max * (3 + c) / 10;
}

static Frame *
new_checkerboard (const char *format, int height)
{
  Frame *frame = frame_new (format, WIDTH, height);

  FOR_EACH_SAMPLE (frame, c, x, y) {
    *frame_at (frame, c, x, y) =
        get_level (frame, c) + ((x + y) % 2 ? 1 : -1) * (frame->channel[c].max / 5);
  }
  return frame;
}

static void
assert_hidden (
    const Frame *out, const Frame *in, Mode mode, const GstVideoRectangle *hidden, int count)
{
  g_autoptr (Frame) inside = frame_new_like (in);
  g_autoptr (Frame) outside = frame_new_like (in);

  FOR_EACH_SAMPLE (in, c, x, y) {
    const gboolean is_inside = is_hidden (in, c, x, y, hidden, count);
    const int level = mode == FILL ? frame_color (in, c, 0xff000000) : get_level (in, c);

    *frame_at (inside, c, x, y) = is_inside ? level : FRAME_ANY;
    *frame_at (outside, c, x, y) = is_inside ? FRAME_ANY : *frame_at (in, c, x, y);
  }
  frame_assert_near (out, inside, mode == FILL ? 0 : in->channel[0].max / 50, modes[mode]);
  frame_assert_near (out, outside, 0, "outside the regions");
}

static void
check_format (const char *format, int height)
{
  g_autoptr (Frame) in = new_checkerboard (format, height);

  for (Mode mode = 0; mode < N_MODES; mode++) {
    g_autoptr (Rig) rig = redact_rig_new (mode, "");
    g_autoptr (Frame) out = regions_process_frame (rig, in, boxes, G_N_ELEMENTS (boxes));

    assert_hidden (out, in, mode, boxes, G_N_ELEMENTS (boxes));
  }
}

GST_START_TEST (test_every_format) { check_format (frame_formats[__i__], HEIGHT); }
GST_END_TEST;

GST_START_TEST (test_interlaced) { check_format ("NV12,interlace-mode=interleaved", HEIGHT + 1); }
GST_END_TEST;

/* The frames have the same mean in each of 6 by 4 cells, and nothing else in common there. */
GST_START_TEST (test_only_the_means_remain)
{
  const GstVideoRectangle box = { 20, 10, 72, 48 };
  g_autoptr (Frame) first = frame_new_noise ("I420", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) second = frame_new_noise ("I420", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = redact_rig_new (__i__, "");

  FOR_EACH_SAMPLE (first, c, x, y) {
    const int shift = c > 0, cell = 12 >> shift, in_cell = (x - (box.x >> shift)) % cell;

    if (is_hidden (first, c, x, y, &box, 1))
      *frame_at (second, c, x, y) = *frame_at (first, c, x + cell - 1 - 2 * in_cell, y);
  }

  g_autoptr (Frame) a = regions_process_frame (rig, first, &box, 1);
  g_autoptr (Frame) b = regions_process_frame (rig, second, &box, 1);

  frame_assert_near (a, b, 0, modes[__i__]);
}
GST_END_TEST;

static const struct {
  const char *properties;
  GstVideoRectangle hidden[2];
} choices[] = {
  { "roi-type=car" },
  { "roi-type=car,face margin=0.25", { { 15, 15, 30, 30 } } },
  { "regions=60,1,20,20", { { 60, 1, 20, 20 }, { 20, 20, 20, 20 } } },
  { "regions=60,1,20,20 roi-type=car", { { 60, 1, 20, 20 } } },
  { "regions=60,1,20,20 roi-type=face", { { 60, 1, 20, 20 }, { 20, 20, 20, 20 } } },
};

GST_START_TEST (test_choice_of_regions)
{
  g_autoptr (Frame) in = new_checkerboard ("RGB", HEIGHT);
  g_autoptr (Rig) rig = redact_rig_new (FILL, choices[__i__].properties);
  g_autoptr (Frame) out =
      regions_process_frame (rig, in, &(GstVideoRectangle){ 20, 20, 20, 20 }, 1);

  assert_hidden (out, in, FILL, choices[__i__].hidden, 2);
}
GST_END_TEST;

#ifndef HAVE_ANALYTICS
static gboolean
init_meta (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  return TRUE;
}

static gboolean
copy_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  return gst_buffer_add_meta (to, meta->info, NULL) != NULL;
}

GST_START_TEST (test_unreadable_detections_stop_the_frame)
{
  const GType api =
      gst_meta_api_type_register ("GstAnalyticsRelationMetaAPI", (const char *[]){ 0 });
  const GstMetaInfo *info = gst_meta_register (
      api, "GstAnalyticsRelationMeta", sizeof (GstMeta), init_meta, NULL, copy_meta);
  g_autoptr (Frame) in = new_checkerboard ("RGB", HEIGHT);
  g_autoptr (GstSample) sample = regions_sample_new (in, NULL, 0);
  g_autoptr (Rig) rig = redact_rig_new (FILL, "");

  gst_buffer_add_meta (gst_sample_get_buffer (sample), info, NULL);
  rig_push_sample (rig, sample);
  rig_expect_message (rig, GST_MESSAGE_ERROR, "analytics", NULL);
}
GST_END_TEST;
#endif

/* There are more than fit one launch. Some are empty or invisible, and the last is huge. */
GST_START_TEST (test_many_and_odd_boxes)
{
  GstVideoRectangle many[200];
  g_autoptr (Frame) in = new_checkerboard ("GRAY8", HEIGHT);
  g_autoptr (Rig) rig = redact_rig_new (__i__, "");

  for (int i = 0; i < 199; i++)
    many[i] = (GstVideoRectangle){ i % 20 * 6 - 12, i / 20 * 6, i % 7 ? 4 : 0, 4 };
  many[199] = (GstVideoRectangle){ 40, 60, G_MAXINT, G_MAXINT };

  g_autoptr (Frame) out = regions_process_frame (rig, in, many, 200);

  assert_hidden (out, in, __i__, many, 200);
}
GST_END_TEST;

/* The same buffer is pushed again and again, and the tee's other branch holds on to it. */
GST_START_TEST (test_shared_frames)
{
  g_autoptr (Frame) in = new_checkerboard ("NV12", HEIGHT);
  g_autoptr (GstSample) sample = regions_sample_new (in, boxes, G_N_ELEMENTS (boxes));
  g_autoptr (Rig) rig =
      rig_new ("%s tee name=t ! " APPSINK " name=other t. ! %s cudaredact ! " DOWNLOAD,
          __i__ == 0 ? UPLOAD " !" : "", __i__ == 1 ? UPLOAD " !" : "");

  for (int i = 0; i < 4; i++) {
    g_autoptr (GstSample) redacted = rig_process_sample (rig, sample);
    g_autoptr (GstSample) other = rig_pull (rig, "other");
    g_autoptr (Frame) out = frame_new_from_sample (redacted);

    assert_hidden (out, in, PIXELATE, boxes, G_N_ELEMENTS (boxes));
    frame_assert_sample (other, in, "the other branch");
  }
}
GST_END_TEST;

/* videorate marks its repeats as gaps, and decoders mark damaged frames. Both have pixels. */
GST_START_TEST (test_flagged_frames)
{
  g_autoptr (Frame) in = new_checkerboard ("NV12", HEIGHT);
  g_autoptr (GstSample) sample = regions_sample_new (in, boxes, 1);
  g_autoptr (Rig) rig = redact_rig_new (FILL, "");

  GST_BUFFER_FLAG_SET (
      gst_sample_get_buffer (sample), __i__ ? GST_BUFFER_FLAG_GAP : GST_BUFFER_FLAG_CORRUPTED);
  rig_push_sample (rig, sample);
  g_autoptr (Frame) out = rig_pull_frame (rig);

  assert_hidden (out, in, FILL, boxes, 1);
}
GST_END_TEST;

/* The caps have the size of the crop, so the download applies it. */
GST_START_TEST (test_crop_meta)
{
  static const GstVideoRectangle hidden[] = { { 8, 14, 20, 20 }, { 30, 2, 8, 8 } };
  g_autoptr (Frame) whole = new_checkerboard ("NV12", HEIGHT);
  g_autoptr (Frame) part = frame_new ("NV12", 60, 40);
  g_autoptr (GstSample) uncropped =
      regions_sample_new (whole, &(GstVideoRectangle){ 20, 20, 20, 20 }, 1);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&part->info);
  g_autoptr (Rig) rig = redact_rig_new (FILL, "regions=30,2,8,8 roi-type=face");
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (gst_sample_get_buffer (uncropped));

  *crop = (GstVideoCropMeta){ crop->meta, 12, 6, 60, 40 };
  frame_paste (part, whole, -12, -6);
  gst_sample_set_caps (uncropped, caps);
  rig_push_sample (rig, uncropped);
  g_autoptr (Frame) out = rig_pull_frame (rig);

  assert_hidden (out, part, FILL, hidden, 2);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_every_format, 0, 5);
  tcase_add_loop_test (heavy, test_every_format, 5, FRAME_N_ALL_FORMATS);
  tcase_add_test (quick, test_interlaced);
  tcase_add_loop_test (quick, test_only_the_means_remain, 0, N_MODES);
  tcase_add_loop_test (quick, test_choice_of_regions, 0, G_N_ELEMENTS (choices));
  tcase_add_loop_test (heavy, test_many_and_odd_boxes, 0, N_MODES);
  tcase_add_loop_test (quick, test_shared_frames, 0, 2);
  tcase_add_loop_test (quick, test_flagged_frames, 0, 2);
  tcase_add_test (quick, test_crop_meta);
#ifndef HAVE_ANALYTICS
  tcase_add_test (quick, test_unreadable_detections_stop_the_frame);
#endif
}
