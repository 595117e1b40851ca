/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The slots of cudabatchtensor against cudawarptensor, their meta, and the element's limits. */
#include "tests/batch/batch-rig.h"

#include <math.h>

#define N_CAMERAS 5
#define MAX_CAMERAS 256
#define MAX_BATCH_SIZE 1024

#define PICK(rand, array) ((array)[g_rand_int_range (rand, 0, G_N_ELEMENTS (array))])

static const char *const dtypes[] = { "uint8", "float16", "float32" };

/* Item `index` of a tensor without mean and std, from 0 to 255. */
static double
get_level (const guint8 *data, int item_bytes, gsize index)
{
  if (item_bytes == 1)
    return data[index];
  if (item_bytes == 4)
    return 255.0 * GST_READ_FLOAT_LE (data + 4 * index);

  const int half = GST_READ_UINT16_LE (data + 2 * index), exponent = half >> 10 & 31;

  return (half >> 15 ? -255 : 255)
      * ldexp ((half & 1023) + (exponent ? 1024 : 0), MAX (exponent, 1) - 25);
}

static void
assert_slot_equals (
    GstSample *batch, int index, GstSample *single, int item_bytes, const char *what)
{
  GstBuffer *buffer = gst_sample_get_buffer (single);
  const gsize bytes = gst_buffer_get_size (buffer);
  g_autofree guint8 *actual = g_malloc (bytes), *expected = g_malloc (bytes);
  const GstCudaVisionSlotInfo slot = batch_get_slot (batch, index);
  double points[2][2] = { { 3, 2 }, { 3, 2 } };
  GstCudaVisionWarpInfo warp;

  fail_unless (
      gst_buffer_extract (gst_sample_get_buffer (batch), index * bytes, actual, bytes) == bytes);
  fail_unless (gst_buffer_extract (buffer, 0, expected, bytes) == bytes);

  /* Through a lens, each kernel fits the map over tiles of its own. A pixel whose footprint is just
   * slanted enough to be cut into pieces may then be cut by one kernel and not by the other. */
  int allowed = slot.warp.has_lens ? 2 * 3 : 0;

  for (gsize i = 0; i < bytes / item_bytes; i++) {
    const double error = get_level (actual, item_bytes, i) - get_level (expected, item_bytes, i);

    if (!(fabs (error) <= 1.01) && (isnan (error) || allowed-- == 0))
      fail ("item %d of slot %d is %g levels off: %s", (int) i, index, error, what);
  }

  fail_unless (slot.pad == index && slot.region == -1 && !slot.sample);
  fail_unless (gst_cuda_vision_read_warp (buffer, &warp, NULL));
  fail_unless (gst_cuda_vision_warp_points (&warp, GST_CUDA_VISION_TO_INPUT, points[0], 1, NULL));
  fail_unless (
      gst_cuda_vision_warp_points (&slot.warp, GST_CUDA_VISION_TO_INPUT, points[1], 1, NULL));
  fail_unless (hypot (points[0][0] - points[1][0], points[0][1] - points[1][1]) < 1e-6
          || (isnan (points[0][0]) && isnan (points[1][0])),
      "slot %d has another warp: %s", index, what);
}

static char *
pick_properties (GRand *rand, const char *dtype)
{
  static const char *const choices[][5] = {
    { "layout=nchw", "layout=nhwc", "layout=nchw", "layout=nhwc", "" },
    { "channels=rgb", "channels=bgr", "channels=gray", "", "" },
    { "fit=stretch", "fit=contain", "fit=cover", "fit=contain", "" },
    { "interpolation=linear", "interpolation=cubic", "interpolation=area", "", "" },
    { "border-mode=replicate", "border-mode=reflect", "border-color=0xff204080", "", "" },
    { "video-direction=90l", "video-direction=horiz", "", "", "" },
  };
  GString *text = g_string_new (NULL);

  g_string_append_printf (text, "dtype=%s width=%d", dtype, g_rand_int_range (rand, 1, 70));
  g_string_append_printf (text, " height=%d", g_rand_int_range (rand, 1, 50));
  for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
    g_string_append_printf (text, " %s", PICK (rand, choices[i]));
  return g_string_free (text, FALSE);
}

/* Adds a random camera and gives it a frame. Returns what cudawarptensor makes of that. */
static GstSample *
add_camera (StitchRig *rig, int number, GRand *rand, const char *properties, GstSample **input)
{
  static const char *const placements[][2] = { { "matrix", "" }, { "src-quad", "" },
    { "matrix", "0.9,0.1,4,-0.05,1.1,2,0.001,0,1" },
    { "src-quad", "20%,15% 80%,25% 75%,80% 25%,85%" },
    { "dst-quad", "20%,10% 80%,10% 100%,90% 0%,90%" } };
  static const char *const turns[] = { "rotate-0", "rotate-0", "rotate-90", "flip-rotate-180" };
  const char *const *placement = PICK (rand, placements);
  const int width = g_rand_int_range (rand, 8, 160), height = g_rand_int_range (rand, 8, 120);
  g_autoptr (Frame) frame = frame_new_noise (PICK (rand, frame_formats), width, height, number);
  g_autofree char *lens = g_rand_boolean (rand)
      ? g_strdup ("")
      : g_strdup_printf ("! cudalens camera-matrix=150,150,%d,%d distortion=-0.1,0.01,0,0,0",
          width / 2, height / 2);
  g_autofree char *front = g_strdup_printf (
      "taginject tags=image-orientation=%s ! " UPLOAD " %s", PICK (rand, turns), lens);
  g_autoptr (Rig) single = rig_new ("%s ! cudawarptensor name=t %s", front, properties);

  stitch_rig_link (rig, number, front);
  if (*placement[1]) {
    g_object_set (rig->camera[number].pad, placement[0], placement[1], NULL);
    rig_set (single, "t", placement[0], placement[1]);
  }
  *input = stitch_sample_new (frame, 0);
  return rig_process_sample (single, *input);
}

GST_START_TEST (test_slots_equal_single_tensors)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autofree char *properties = pick_properties (rand, dtypes[__i__ % 3]);
  g_autofree char *line = g_strconcat ("cudabatchtensor name=s ", properties, NULL);
  g_autoptr (StitchRig) rig = stitch_rig_new_around (line, FALSE);
  GstSample *inputs[N_CAMERAS], *singles[N_CAMERAS];

  for (int i = 0; i < N_CAMERAS; i++)
    singles[i] = add_camera (rig, i, rand, properties, &inputs[i]);
  for (int i = 0; i < N_CAMERAS; i++)
    fail_unless_equals_int (stitch_rig_push_sample (rig, i, inputs[i]), GST_FLOW_OK);

  g_autoptr (GstSample) batch = rig_pull (rig->rig, "sink");

  fail_unless_equals_int (batch_get_info (batch).count, N_CAMERAS);
  for (int i = 0; i < N_CAMERAS; i++) {
    g_autofree char *caps = gst_caps_to_string (gst_sample_get_caps (inputs[i]));
    g_autofree char *what = g_strconcat (properties, " of ", caps, NULL);

    assert_slot_equals (batch, i, singles[i], 1 << __i__ % 3, what);
    gst_sample_unref (inputs[i]);
    gst_sample_unref (singles[i]);
  }
}
GST_END_TEST;

GST_START_TEST (test_caps_meta_and_kept_frames)
{
  g_autoptr (StitchRig) rig = batch_rig_new ("keep-frames=true batch-size=3", FALSE, 1);
  g_autoptr (GstCaps) caps = gst_caps_from_string (
      "other/tensors,dimensions=(string)32:24:1:3,types=(string)uint8,framerate=0/1");
  g_autoptr (GError) error = NULL;
  GstCudaVisionSlotInfo slot;

  stitch_rig_link (rig, 7, UPLOAD);
  stitch_rig_push (rig, 7, 2);
  stitch_rig_push (rig, 0, 3);
  stitch_rig_push_event (rig, 7, gst_event_new_eos ());
  stitch_rig_push_event (rig, 0, gst_event_new_eos ());

  g_autoptr (GstSample) batch = rig_pull (rig->rig, "sink");
  g_autofree char *words = batch_describe (batch);

  fail_unless_equals_string (words, "0:3 7:2 -");
  fail_unless (gst_caps_is_subset (gst_sample_get_caps (batch), caps));
  fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (batch)), 2 * TILE_PERIOD);
  fail_if (gst_cuda_vision_read_slot (gst_sample_get_buffer (batch), 2, &slot, &error));
  fail_unless (strstr (error->message, "no slot 2"));

  stitch_rig_stop (rig);
  for (int i = 0; i < 2; i++) {
    g_autoptr (Frame) tile = stitch_tile_new (7 * i, 3 - i);

    frame_assert_sample (batch_get_slot (batch, i).sample, tile, "a kept frame");
  }
}
GST_END_TEST;

GST_START_TEST (test_most_cameras)
{
  g_autoptr (GString) line = g_string_new (NULL);

  for (int i = 0; i < MAX_CAMERAS; i++)
    g_string_append_printf (line, "t. ! s.sink_%d ", i);

  g_autoptr (Rig) rig = rig_new (UPLOAD " ! tee name=t %s cudabatchtensor name=s", line->str);
  g_autoptr (Frame) frame = frame_new_noise ("NV12", 8, 8, 1);
  g_autoptr (GstSample) batch = rig_process (rig, frame);

  fail_unless_equals_int (batch_get_info (batch).count, MAX_CAMERAS);
  fail_unless_equals_int (batch_get_slot (batch, MAX_CAMERAS - 1).pad, MAX_CAMERAS - 1);
  fail_if (gst_element_request_pad_simple (rig_element (rig, "s"), "sink_%u"));
  rig_expect_message (rig, GST_MESSAGE_WARNING, "limit is 256 cameras", NULL);
}
GST_END_TEST;

GST_START_TEST (test_largest_batch)
{
  g_autoptr (StitchRig) rig = batch_rig_new ("batch-size=" G_STRINGIFY (MAX_BATCH_SIZE), FALSE, 1);
  GParamSpec *pspec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (rig_element (rig->rig, "s")), "batch-size");

  fail_unless_equals_int (G_PARAM_SPEC_INT (pspec)->maximum, MAX_BATCH_SIZE);
  for (int n = 0; n < MAX_BATCH_SIZE; n++)
    stitch_rig_push (rig, 0, n);

  g_autoptr (GstSample) batch = rig_pull (rig->rig, "sink");
  g_autofree char *words = batch_describe (batch);

  fail_unless (g_str_has_suffix (words, "0:1022 0:1023"));
}
GST_END_TEST;

GST_START_TEST (test_one_memory_in_every_slot)
{
  g_autoptr (Rig) rig =
      rig_new (UPLOAD " ! imagefreeze num-buffers=300 ! cudabatchtensor batch-size=300");
  g_autoptr (Frame) frame = frame_new_noise ("NV12", 8, 8, 1);
  g_autoptr (GstSample) batch = rig_process (rig, frame);

  fail_unless_equals_int (batch_get_info (batch).count, 300);
}
GST_END_TEST;

static const char *const refusals[][2] = {
  { "dtype=float32 mean=1,2,3", "mean" },
  { "! other/tensors,types=float32", "Downstream refuses" },
};

GST_START_TEST (test_impossible_output_is_an_error)
{
  g_autoptr (StitchRig) rig = batch_rig_new (refusals[__i__][0], FALSE, 1);
  g_autoptr (Frame) tile = stitch_tile_new (0, 0);
  g_autoptr (GstSample) sample = stitch_sample_new (tile, 0);

  if (rig_start (rig->rig)) {
    stitch_rig_push_sample (rig, 0, sample);
    stitch_rig_push_event (rig, 0, gst_event_new_eos ());
  }
  rig_expect_message (rig->rig, GST_MESSAGE_ERROR, refusals[__i__][1], NULL);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  suite_require_elements ((const char *[]){ "taginject", "imagefreeze", NULL });
  tcase_add_loop_test (quick, test_slots_equal_single_tensors, 0, 6);
  tcase_add_loop_test (heavy, test_slots_equal_single_tensors, 6, 90);
  tcase_add_test (quick, test_caps_meta_and_kept_frames);
  tcase_add_test (quick, test_most_cameras);
  tcase_add_test (quick, test_one_memory_in_every_slot);
  tcase_add_test (heavy, test_largest_batch);
  tcase_add_loop_test (quick, test_impossible_output_is_an_error, 0, G_N_ELEMENTS (refusals));
}
