/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bad buffer costs that frame and a warning, wherever in the pipeline it turns up. */
#include "tests/support/every-element.h"
#include "tests/support/motion.h"
#include "tests/support/stitch-rig.h"
#include "tests/support/suite.h"

#define WIDTH 96
#define HEIGHT 64
#define PERIOD (40 * GST_MSECOND)

static GstVideoMeta *
get_video_meta (GstBuffer *buffer)
{
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  return meta ? meta : gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
}

static void
crop (GstBuffer *buffer, guint x, guint width)
{
  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta (buffer);

  *meta = (GstVideoCropMeta){ meta->meta, x, 0, width, HEIGHT };
}

typedef enum {
  GAP,
  EMPTY,
  SHORT,
  SHORT_IN_LAST_PLANE,
  CROP_OVERSHOOTS,
  CROP_IS_ABSURD,
  OTHER_FORMAT,
  STRIDE_TOO_SMALL,
  N_DAMAGES,
} Damage;

static const char *const causes[N_DAMAGES] = {
  [EMPTY] = "0 bytes is too small",
  [SHORT] = "100 bytes is too small",
  [SHORT_IN_LAST_PLANE] = "plane 1 is too small",
  [CROP_OVERSHOOTS] = "96x64 at 2,0, does not fit",
  [CROP_IS_ABSURD] = "crop meta.* does not fit",
  [OTHER_FORMAT] = "video meta says NV21",
  [STRIDE_TOO_SMALL] = "stride of 8",
};

static void
do_damage (GstBuffer *buffer, Damage damage)
{
  switch (damage) {
    case GAP:
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
      G_GNUC_FALLTHROUGH;
    case EMPTY:
      gst_buffer_remove_all_memory (buffer);
      break;
    case SHORT:
      gst_buffer_set_size (buffer, 100);
      break;
    case SHORT_IN_LAST_PLANE:
      gst_buffer_set_size (buffer, (gssize) get_video_meta (buffer)->offset[1] + 100);
      break;
    case CROP_OVERSHOOTS:
      crop (buffer, 2, WIDTH);
      break;
    case CROP_IS_ABSURD:
      crop (buffer, G_MAXINT, G_MAXUINT);
      break;
    case OTHER_FORMAT:
      get_video_meta (buffer)->format = GST_VIDEO_FORMAT_NV21;
      break;
    default:
      get_video_meta (buffer)->stride[0] = 8;
  }
}

/* The frames that are to be spoilt are marked as corrupted, which no element checks. The copy keeps
 * the damage out of upstream's pool. */
static GstBuffer *
copy_if_marked (GstPadProbeInfo *info)
{
  g_autoptr (GstBuffer) buffer = info->data;
  const gboolean is_marked = GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_CORRUPTED);

  info->data = is_marked ? gst_buffer_copy_deep (buffer) : gst_buffer_ref (buffer);
  return is_marked ? info->data : NULL;
}

static GstPadProbeReturn
damage_marked (GstPad *pad, GstPadProbeInfo *info, gpointer damage)
{
  GstBuffer *buffer = copy_if_marked (info);

  if (buffer)
    do_damage (buffer, GPOINTER_TO_INT (damage));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
count_gaps (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_GAP)
    g_atomic_int_inc ((int *) count);
  return GST_PAD_PROBE_OK;
}

static void
probe (Rig *rig, const char *element, GstPadProbeType type, GstPadProbeCallback call, gpointer data)
{
  gst_pad_add_probe (rig_element (rig, element)->sinkpads->data, type, call, data, NULL);
}

static void
push (Rig *rig, int index, gboolean marked)
{
  g_autoptr (Frame) frame = frame_new_noise ("NV12,framerate=25/1", WIDTH, HEIGHT, 1);
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  GST_BUFFER_PTS (buffer) = index * PERIOD;
  GST_BUFFER_DURATION (buffer) = PERIOD;
  GST_BUFFER_FLAG_SET (buffer, marked ? GST_BUFFER_FLAG_CORRUPTED : 0);
  rig_push_sample (rig, sample);
}

static void
expect_frame (Rig *rig, int index)
{
  g_autoptr (GstSample) sample = rig_pull (rig, "sink");

  fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), index * PERIOD);
}

/* Takes all warnings off the bus, and counts those about dropped frames that name the cause. */
static int
count_drop_warnings (Rig *rig, const char *cause)
{
  GstMessage *message;
  int count = 0;

  for (; (message = rig_pop_message (rig, GST_MESSAGE_WARNING)); gst_message_unref (message)) {
    g_autoptr (GError) warning = NULL;

    gst_message_parse_warning (message, &warning, NULL);
    if (strstr (warning->message, "The frame is dropped")) {
      fail_unless (cause && g_regex_match_simple (cause, warning->message, 0, 0), "unexpected: %s",
          warning->message);
      count++;
    }
  }
  return count;
}

static Rig *
rig_new_with (const char *element)
{
  return rig_new (EVERY_UPLOAD " ! " EVERY_FILTER " ! %s",
      g_str_equal (element, "tensor")      ? EVERY_TENSOR
          : g_str_equal (element, "crops") ? EVERY_CROPS
          : g_str_equal (element, "batch") ? EVERY_BATCH
                                           : EVERY_DOWNLOAD " ! video/x-raw");
}

/* The first camera's frames 0 and 2 are damaged. The other camera's still go out. */
static void
assert_damage_costs_the_camera (Damage damage)
{
  g_autoptr (StitchRig) rig =
      stitch_rig_new_row (DOWNLOAD " ! video/x-raw,format=GRAY8,width=64,height=24", FALSE, 2);
  g_autoptr (Frame) black = frame_new_color ("NV12,framerate=25/1", WIDTH, HEIGHT, 0xff000000);
  g_autofree char *cause = g_strconcat ("^sink_0: .*", causes[damage], NULL);

  g_object_set (rig->camera[0].pad, "matrix", "0.25,0,0,0,0.25,0", NULL);
  gst_pad_add_probe (
      rig->camera[0].pad, GST_PAD_PROBE_TYPE_BUFFER, damage_marked, GINT_TO_POINTER (damage), NULL);
  for (int n = 0; n < 4; n++) {
    g_autoptr (GstSample) sample = stitch_sample_new (black, n);
    g_autofree char *tiles = g_strdup_printf ("-%d", n);

    GST_BUFFER_FLAG_SET (gst_sample_get_buffer (sample), n % 2 ? 0 : GST_BUFFER_FLAG_CORRUPTED);
    fail_unless_equals_int (stitch_rig_push_sample (rig, 0, sample), GST_FLOW_OK);
    stitch_rig_push (rig, 1, n);
    stitch_rig_expect (rig, n, tiles);
  }
  fail_unless_equals_int (count_drop_warnings (rig->rig, cause) > 0, damage != GAP);
}

/* Frames 0 and 2 are damaged just before one element. If that reads no pixels, a later one drops
 * them. A camera's first frame is the likeliest to be short. */
static void
assert_damage_costs_the_frame (const char *element, Damage damage)
{
  if (g_str_equal (element, "stitch")) {
    assert_damage_costs_the_camera (damage);
    return;
  }

  g_autoptr (Rig) rig = rig_new_with (element);
  int gaps = 0;

  probe (rig, element, GST_PAD_PROBE_TYPE_BUFFER, damage_marked, GINT_TO_POINTER (damage));
  probe (rig, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, count_gaps, &gaps);
  for (int n = 0; n < 4; n++)
    push (rig, n, n % 2 == 0);
  expect_frame (rig, 1);
  expect_frame (rig, 3);

  /* Batches have no steady rate, and so no gaps. */
  fail_unless_equals_int (g_atomic_int_get (&gaps), g_str_equal (element, "batch") ? 0 : 2);
  fail_unless_equals_int (count_drop_warnings (rig, causes[damage]) > 0, damage != GAP);
}

GST_START_TEST (test_one_damage_at_each_element)
{
  assert_damage_costs_the_frame (every_element[__i__], __i__ % N_DAMAGES);
}
GST_END_TEST;

GST_START_TEST (test_every_damage_at_each_element)
{
  assert_damage_costs_the_frame (every_element[__i__ / N_DAMAGES], __i__ % N_DAMAGES);
}
GST_END_TEST;

GST_START_TEST (test_repeated_frame_is_no_gap)
{
  g_autoptr (Frame) frame = frame_new_noise ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (GstSample) in = frame_to_sample (frame, NULL);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudawarpperspective ! " DOWNLOAD);

  GST_BUFFER_FLAG_SET (gst_sample_get_buffer (in), GST_BUFFER_FLAG_GAP);
  g_autoptr (GstSample) out = rig_process_sample (rig, in);
  frame_assert_sample (out, frame, "a frame that videorate has marked");
}
GST_END_TEST;

GST_START_TEST (test_warnings_are_few)
{
  enum { N_BAD = 200 };
  g_autoptr (Rig) rig = rig_new (EVERY_UPLOAD " ! " DOWNLOAD);
  const gint64 start = g_get_monotonic_time ();

  probe (rig, "upload", GST_PAD_PROBE_TYPE_BUFFER, damage_marked, GINT_TO_POINTER (SHORT));
  for (int n = 0; n <= N_BAD; n++)
    push (rig, n, n < N_BAD);
  expect_frame (rig, N_BAD);

  const int warnings = count_drop_warnings (rig, causes[SHORT]);

  fail_unless (warnings >= 1);
  fail_unless (warnings <= 1 + (g_get_monotonic_time () - start) / (10 * G_TIME_SPAN_SECOND));
}
GST_END_TEST;

GST_START_TEST (test_stream_without_a_good_frame_is_an_error)
{
  g_autoptr (Rig) rig = rig_new (EVERY_UPLOAD " ! " DOWNLOAD);

  probe (rig, "upload", GST_PAD_PROBE_TYPE_BUFFER, damage_marked, GINT_TO_POINTER (SHORT));
  push (rig, 0, TRUE);
  push (rig, 1, TRUE);
  rig_end_stream (rig);
  rig_expect_message (rig, GST_MESSAGE_ERROR, "stream ended", causes[SHORT], NULL);
}
GST_END_TEST;

/* The caller of a flushing pool is being flushed or stopped itself. */
GST_START_TEST (test_flushing_pool_is_no_error)
{
  static const char *const lines[] = { UPLOAD, UPLOAD " ! cudawarpperspective",
    UPLOAD " ! " DOWNLOAD " ! video/x-raw" };
  g_autoptr (Frame) frame = frame_new_noise ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (GstSample) in = frame_to_sample (frame, NULL);
  g_autoptr (Rig) rig = rig_new ("%s", lines[__i__]);
  g_autoptr (GstSample) pooled = rig_process (rig, frame);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "src"), "src");
  GstBufferPool *pool = gst_sample_get_buffer (pooled)->pool;

  gst_buffer_pool_set_flushing (pool, TRUE);
  fail_unless_equals_int (
      gst_pad_push (pad, gst_buffer_ref (gst_sample_get_buffer (in))), GST_FLOW_FLUSHING);
  gst_buffer_pool_set_flushing (pool, FALSE);

  g_autoptr (GstSample) next = rig_process (rig, frame);
  frame_assert_sample (next, frame, "after the flush");
}
GST_END_TEST;

/* Each sets one field of a meta, given as a structure, just before an element that needs it. */
static const struct {
  const char *element, *change, *cause;
} bad_metas[] = {
  { "homography", FEATURES_META ",count=(uint)1000000", "no features meta" },
  { "homography", FEATURES_META ",descriptor-size=(uint)0", "no descriptors" },
  { "homography", FEATURES_META ",descriptor-size=(uint)48", "48 floats" },
  { "stabilize", HOMOGRAPHY_META ",picture-x=5", "no homography meta" },
};

static GstPadProbeReturn
change_meta (GstPad *pad, GstPadProbeInfo *info, gpointer text)
{
  g_autoptr (GstStructure) change = gst_structure_from_string (text, NULL);
  const char *field = gst_structure_nth_field_name (change, 0);
  GstBuffer *buffer = copy_if_marked (info);

  if (buffer) {
    GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, gst_structure_get_name (change));

    gst_structure_set_value (
        gst_custom_meta_get_structure (meta), field, gst_structure_get_value (change, field));
  }
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_bad_meta_costs_the_frame)
{
  g_autoptr (Rig) rig = rig_new_with (bad_metas[__i__].element);

  rig_set (rig, "stabilize", "look-ahead", "0.2");
  probe (rig, bad_metas[__i__].element, GST_PAD_PROBE_TYPE_BUFFER, change_meta,
      (gpointer) bad_metas[__i__].change);
  for (int n = 0; n < 4; n++)
    push (rig, n, n == 2);
  rig_end_stream (rig);
  expect_frame (rig, 0);
  expect_frame (rig, 1);
  expect_frame (rig, 3);
  fail_unless_equals_int (count_drop_warnings (rig, bad_metas[__i__].cause), 1);
}
GST_END_TEST;

/* A recording must not stop short without an error. */
GST_START_TEST (test_run_of_bad_metas_is_an_error)
{
  const gboolean ends = __i__;
  g_autoptr (Rig) rig = rig_new ("cudahomography mode=previous");
  Scene scene = scene_shifted (1, 0, 0);

  for (int n = 0; n <= (ends ? 2 : 31); n++, scene.descriptor_size = 0) {
    g_autoptr (GstSample) sample = scene_sample_new (scene);

    rig_push_sample (rig, sample);
  }
  if (ends)
    rig_end_stream (rig);
  rig_expect_message (rig, GST_MESSAGE_ERROR, "no descriptors", NULL);
}
GST_END_TEST;

GST_START_TEST (test_frame_after_a_bad_one_keeps_its_motion)
{
  g_autoptr (Rig) rig = rig_new ("cudahomography mode=previous");
  Scene bad = scene_shifted (1, 0, 0);

  bad.descriptor_size = 0;
  motion_process (rig, scene_sample_new (scene_shifted (1, 0, 0)));

  g_autoptr (GstSample) sample = scene_sample_new (bad);
  rig_push_sample (rig, sample);
  fail_unless (motion_process (rig, scene_sample_new (scene_shifted (1, 2, 1))).valid);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_one_damage_at_each_element, 0, G_N_ELEMENTS (every_element));
  tcase_add_loop_test (
      heavy, test_every_damage_at_each_element, 0, N_DAMAGES * G_N_ELEMENTS (every_element));
  tcase_add_test (quick, test_repeated_frame_is_no_gap);
  tcase_add_test (quick, test_warnings_are_few);
  tcase_add_test (quick, test_stream_without_a_good_frame_is_an_error);
  tcase_add_loop_test (quick, test_flushing_pool_is_no_error, 0, 3);
  tcase_add_loop_test (quick, test_bad_meta_costs_the_frame, 0, G_N_ELEMENTS (bad_metas));
  tcase_add_loop_test (quick, test_run_of_bad_metas_is_an_error, 0, 2);
  tcase_add_test (quick, test_frame_after_a_bad_one_keeps_its_motion);
}
