/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudacroptensor: its pixels, its choice of regions, its batches and its meta. */
#include "tests/regions/regions.h"

#define SIDE 16
#define BORDER 0xff204060
#define N_BOXES 5
#define PICK(rand, array) (array)[g_rand_int_range (rand, 0, G_N_ELEMENTS (array))]

static Rig *
crop_rig_new (const char *properties)
{
  return rig_new (UPLOAD " ! cudacroptensor name=crop " RGB_TENSOR
                         " width=%d height=%d border-color=%u %s",
      SIDE, SIDE, BORDER, properties);
}

static void
assert_border (GstSample *tensor, int index)
{
  g_autoptr (Frame) border = frame_new_color ("RGB", SIDE, SIDE, BORDER);

  slot_assert_near (tensor, index, border, "a slot of border");
}

/* For a box of SIDE by SIDE pixels, which is copied. */
static void
assert_part (GstSample *tensor, int index, const Frame *frame, int x, int y)
{
  g_autoptr (Frame) part = frame_new_color ("RGB", SIDE, SIDE, BORDER);

  frame_paste (part, frame, -x, -y);
  slot_assert_near (tensor, index, part, "a copied part");
}

typedef struct {
  const char *name;
  gboolean mirrors[2], transposes; /* in that order */
} Direction;

static const Direction directions[] = { { "identity" }, { "identity" }, { "90r", { 0, 1 }, 1 },
  { "180", { 1, 1 } }, { "90l", { 1, 0 }, 1 }, { "horiz", { 1, 0 } }, { "vert", { 0, 1 } },
  { "ul-lr", { 0, 0 }, 1 }, { "ur-ll", { 1, 1 }, 1 } };

/* The warp's src-quad is in the turned frame. */
static char *
describe_quad (GstVideoRectangle box, double margin, const Frame *frame, Direction direction)
{
  const int start[] = { box.x, box.y }, size[] = { box.w, box.h };
  const int whole[] = { frame->info.width, frame->info.height };
  double from[2], to[2];

  for (int i = 0; i < 2; i++) {
    const int edge = direction.mirrors[i] ? whole[i] - start[i] - size[i] : start[i];

    from[i ^ direction.transposes] = edge - 0.5 - margin * size[i];
    to[i ^ direction.transposes] = edge - 0.5 + (1 + margin) * size[i];
  }
  return g_strdup_printf (
      "%g,%g,%g,%g,%g,%g,%g,%g", from[0], from[1], to[0], from[1], to[0], to[1], from[0], to[1]);
}

GST_START_TEST (test_slots_equal_the_warp)
{
  static const char *const fits[] = { "stretch", "contain", "cover" };
  static const char *const filters[] = { "auto", "auto", "linear", "cubic", "area" };
  static const char *const borders[] = { "constant", "constant", "replicate", "reflect" };
  static const char *const aspects[] = { "1/1", "1/1", "4/3" };
  static const double margins[] = { 0, 0.125, 0.25 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  const int in_width = g_rand_int_range (rand, 60, 200);
  const int in_height = g_rand_int_range (rand, 60, 150);
  const int width = g_rand_int_range (rand, 1, 50), height = g_rand_int_range (rand, 1, 50);
  const Direction direction = PICK (rand, directions);
  const double margin = PICK (rand, margins);
  const char *fit = PICK (rand, fits), *filter = PICK (rand, filters);
  const char *border = PICK (rand, borders);
  g_autofree char *format = g_strdup_printf (
      "%s,pixel-aspect-ratio=%s", frame_formats[__i__ % FRAME_N_ALL_FORMATS], PICK (rand, aspects));
  g_autofree char *lens = __i__ % 3 > 0
      ? g_strdup ("")
      : g_strdup_printf ("! cudalens camera-matrix=300,300,%d,%d distortion=-0.2,0.05,0,0,0",
          in_width / 2, in_height / 2);
  g_autofree char *common = g_strdup_printf (RGB_TENSOR
      " width=%d height=%d fit=%s interpolation=%s border-mode=%s video-direction=%s",
      width, height, fit, filter, border, direction.name);
  g_autoptr (Frame) frame = frame_new_noise (format, in_width, in_height, __i__);
  g_autoptr (Rig) crop =
      rig_new (UPLOAD " %s ! cudacroptensor batch-size=6 margin=%g %s", lens, margin, common);
  g_autoptr (Rig) warp = rig_new (UPLOAD " %s ! cudawarptensor name=warp %s", lens, common);
  GstVideoRectangle boxes[N_BOXES];

  for (GstVideoRectangle *box = boxes; box < boxes + N_BOXES; box++) {
    box->w = g_rand_int_range (rand, 2, in_width);
    box->h = g_rand_int_range (rand, 2, in_height);
    box->x = g_rand_int_range (rand, -box->w / 4, in_width - box->w * 3 / 4);
    box->y = g_rand_int_range (rand, -box->h / 4, in_height - box->h * 3 / 4);
  }

  g_autoptr (GstSample) batch = regions_process (crop, frame, boxes, N_BOXES);

  for (int i = 0; i < N_BOXES; i++) {
    g_autofree char *quad = describe_quad (boxes[i], margin, frame, direction);
    g_autofree char *what =
        g_strdup_printf ("%s %dx%d, %s, %s", format, in_width, in_height, quad, crop->description);

    rig_set (warp, "warp", "src-quad", quad);
    g_autoptr (GstSample) single = rig_process (warp, frame);
    g_autoptr (Frame) expected = slot_new_frame (single, 0, width, height);

    slot_assert_near (batch, i, expected, what);
  }
}
GST_END_TEST;

GST_START_TEST (test_defaults)
{
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudacroptensor");
  g_autoptr (GstSample) batch = regions_process (rig, frame, &(GstVideoRectangle){ 1, 2, 8, 9 }, 1);

  fail_unless_equals_int (batch_get_info (batch).size, 32);
  fail_unless_equals_int (
      gst_buffer_get_size (gst_sample_get_buffer (batch)), sizeof (float) * 32 * 3 * 224 * 224);
}
GST_END_TEST;

GST_START_TEST (test_many_regions_give_more_buffers)
{
  const int count = 10000, size = 384;
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 120, 120, 1);
  g_autoptr (Rig) rig = crop_rig_new ("batch-size=384");
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);

  for (int i = 0; i < count; i++)
    regions_add (sample, "car", (GstVideoRectangle){ i % 100, i / 100, SIDE, SIDE })->id = i + 7;
  GST_BUFFER_PTS (gst_sample_get_buffer (sample)) = GST_SECOND;
  rig_push_sample (rig, sample);

  for (int done = 0; done < count; done += size) {
    g_autoptr (GstSample) batch = rig_pull (rig, "sink");
    const int used = MIN (count - done, size), last = done + used - 1;
    const int x = last % 100, y = last / 100;
    const GstCudaVisionSlotInfo slot = batch_get_slot (batch, used - 1);

    fail_unless_equals_int (batch_get_info (batch).count, used);
    fail_unless_equals_int (batch_get_info (batch).size, size);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (batch)), GST_SECOND);
    fail_unless_equals_uint64 (slot.pts, GST_SECOND);
    fail_unless_equals_int (slot.pad, -1);
    fail_unless_equals_int (slot.region, last);
    fail_unless_equals_int (slot.id, last + 7);
    fail_unless_equals_string (g_quark_to_string (slot.label), "car");
    slot_assert_shows (batch, used - 1, 0, 0, x, y);
    assert_part (batch, used - 1, frame, x, y);
    fail_if (gst_cuda_vision_read_slot (
        gst_sample_get_buffer (batch), used, &(GstCudaVisionSlotInfo){ 0 }, NULL));
  }
}
GST_END_TEST;

/* The frame has a face at x = 1, a car at 2, a plate at 3, and a region without a label at 4. */
static const struct {
  const char *properties, *xs;
} choices[] = {
  { "", "1234" },
  { "roi-type=car", "2" },
  { "roi-type=\"plate, face\"", "13" },
  { "regions=\"8,0,16,16 9,0,25%,50%\"", "89" },
  { "regions=8,0,16,16 roi-type=plate", "83" },
};

GST_START_TEST (test_choice_of_regions)
{
  static const char *const labels[] = { "face", "car", "plate", NULL };
  const char *xs = choices[__i__].xs;
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 32, 1);
  g_autoptr (Rig) rig = crop_rig_new (choices[__i__].properties);
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);

  for (int i = 0; i < 4; i++)
    regions_add (sample, labels[i], (GstVideoRectangle){ i + 1, 0, SIDE, SIDE });
  g_autoptr (GstSample) batch = rig_process_sample (rig, sample);

  fail_unless_equals_int (batch_get_info (batch).count, strlen (xs));
  for (int i = 0; xs[i]; i++)
    assert_part (batch, i, frame, xs[i] - '0', 0);
}
GST_END_TEST;

static GstPadProbeReturn
keep_gap_time (GstPad *pad, GstPadProbeInfo *probe, gpointer time)
{
  if (GST_EVENT_TYPE (probe->data) == GST_EVENT_GAP)
    gst_event_parse_gap (probe->data, time, NULL);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_no_region_gives_a_gap)
{
  GstClockTime gap = GST_CLOCK_TIME_NONE;
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (Rig) rig = crop_rig_new ("");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "crop"), "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_gap_time, &gap, NULL);
  for (int i = 0; i < 2; i++) {
    g_autoptr (GstSample) sample =
        regions_sample_new (frame, &(GstVideoRectangle){ 0, 0, 9, 9 }, i);

    GST_BUFFER_PTS (gst_sample_get_buffer (sample)) = (i + 1) * GST_SECOND;
    rig_push_sample (rig, sample);
  }
  g_autoptr (GstSample) batch = rig_pull (rig, "sink");

  fail_unless_equals_uint64 (batch_get_slot (batch, 0).pts, 2 * GST_SECOND);
  fail_unless_equals_uint64 (gap, GST_SECOND);
}
GST_END_TEST;

GST_START_TEST (test_unusable_boxes_give_border)
{
  static const GstVideoRectangle boxes[] = { { 5, 5, 0, 9 }, { 5, 5, 9, 0 }, { 64, 0, 9, 9 },
    { -9, -9, 9, 9 }, { 0, 0, G_MAXINT, G_MAXINT }, { 5, 5, -3, -3 },
    { G_MININT, G_MININT, -1, -1 }, { 0, 0, 2000000, 9 } };
  static const double others[][4] = { { NAN, 0, 9, 9 }, { 0, 0, 9, NAN }, { 9, 9, 3, 3 },
    { -INFINITY, -INFINITY, INFINITY, INFINITY }, { 0, 0, 1e30, 1e30 } };
  const int count = G_N_ELEMENTS (boxes) + G_N_ELEMENTS (others);
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 48, 1);
  g_autoptr (GstSample) sample = regions_sample_new (frame, boxes, G_N_ELEMENTS (boxes));
  g_autoptr (Rig) rig = rig_new (UPLOAD " %s ! cudacroptensor " RGB_TENSOR
                                        " width=%d height=%d border-color=%u border-mode=%s",
      __i__ & 1 ? "! cudalens camera-matrix=90,90,32,24 distortion=-0.1,0,0,0,0" : "", SIDE, SIDE,
      BORDER, __i__ & 2 ? "replicate" : "constant");

  for (gsize i = 0; i < G_N_ELEMENTS (others); i++) {
    fail_unless (gst_cuda_vision_add_region (
        gst_sample_get_buffer (sample), others[i], NULL, 0, NULL, 0, NULL));
  }
  g_autoptr (GstSample) batch = rig_process_sample (rig, sample);

  fail_unless_equals_int (batch_get_info (batch).count, count);
  for (int i = 0; i < count; i++)
    assert_border (batch, i);
}
GST_END_TEST;

/* A region of interest counts from the buffer's corner, and the C API from the visible one. */
GST_START_TEST (test_crop_meta)
{
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 48, 1);
  g_autoptr (Rig) rig = crop_rig_new ("regions=1,2,16,16 roi-type=face");
  g_autoptr (GstSample) sample =
      regions_sample_new (frame, &(GstVideoRectangle){ 20, 10, SIDE, SIDE }, 1);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  *crop = (GstVideoCropMeta){ crop->meta, 12, 6, 40, 30 };
  fail_unless (
      gst_cuda_vision_add_region (buffer, (double[]){ 3, 4, 19, 20 }, "face", 0, NULL, 0, NULL));
  g_autoptr (GstSample) batch = rig_process_sample (rig, sample);

  fail_unless_equals_int (batch_get_info (batch).count, 3);
  assert_part (batch, 0, frame, 13, 8);
  assert_part (batch, 1, frame, 20, 10);
  assert_part (batch, 2, frame, 15, 10);
}
GST_END_TEST;

/* The landmarks are the template, turned by a quarter, doubled and moved. In the second run a warp
 * moves them further. */
GST_START_TEST (test_template_aligns_landmarks)
{
  static const double landmarks[] = { 42, 18, 42, 34, 26, 26 }, box[] = { 20, 10, 50, 40 };
  static const double unknown[] = { NAN, 18, 42, 34, 26, 26 }, same[] = { 30, 30, 30, 30, 30, 30 };
  const int shift = 3 * __i__;
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 48, 1);
  g_autoptr (Frame) expected = frame_new ("RGB", SIDE, SIDE);
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  g_autoptr (Rig) rig =
      rig_new (UPLOAD " %s ! cudacroptensor " RGB_TENSOR " width=%d height=%d "
                      "border-color=%u interpolation=linear template=4,4,12,4,8,12",
          shift ? "! cudawarpperspective matrix=1,0,3,0,1,0" : "", SIDE, SIDE, BORDER);

  fail_unless (gst_cuda_vision_add_region (buffer, box, "face", 0, landmarks, 3, NULL));
  fail_unless (gst_cuda_vision_add_region (buffer, box, "face", 1, landmarks, 2, NULL));
  fail_unless (gst_cuda_vision_add_region (buffer, box, "face", 2, same, 3, NULL));
  fail_unless (gst_cuda_vision_add_region (buffer, box, "face", 3, unknown, 3, NULL));
  g_autoptr (GstSample) batch = rig_process_sample (rig, sample);

  FOR_EACH_SAMPLE (expected, c, x, y)
    *frame_at (expected, c, x, y) = *frame_at (frame, c, 50 - 2 * y, 10 + 2 * x);
  fail_unless_equals_int (batch_get_info (batch).count, 4);
  slot_assert_near (batch, 0, expected, "the aligned crop");
  slot_assert_shows (batch, 0, 4, 4, 42 + shift, 18);
  slot_assert_shows (batch, 1, -0.5, -0.5, 19.5 + shift, 9.5);
  assert_border (batch, 2);
  if (!shift)
    assert_border (batch, 3);
}
GST_END_TEST;

GST_START_TEST (test_add_region_refuses)
{
  static const double box[] = { 0, 0, 9, 9 }, points[2 * 129] = { 0 };
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  g_autoptr (GError) too_many = NULL;
  g_autoptr (GError) shared = NULL;

  fail_unless (gst_cuda_vision_add_region (buffer, box, NULL, 0, points, 128, NULL));
  fail_if (gst_cuda_vision_add_region (buffer, box, NULL, 0, points, 129, &too_many));

  g_autoptr (GstBuffer) second = gst_buffer_ref (buffer);

  fail_if (gst_cuda_vision_add_region (second, box, NULL, 0, NULL, 0, &shared));
  fail_unless (too_many && shared);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_slots_equal_the_warp, 0, 12);
  tcase_add_loop_test (heavy, test_slots_equal_the_warp, 12, 2 * FRAME_N_ALL_FORMATS);
  tcase_add_test (heavy, test_defaults);
  tcase_add_test (heavy, test_many_regions_give_more_buffers);
  tcase_add_loop_test (quick, test_choice_of_regions, 0, G_N_ELEMENTS (choices));
  tcase_add_test (quick, test_no_region_gives_a_gap);
  tcase_add_loop_test (quick, test_unusable_boxes_give_border, 0, 4);
  tcase_add_test (quick, test_crop_meta);
  tcase_add_loop_test (quick, test_template_aligns_landmarks, 0, 2);
  tcase_add_test (quick, test_add_region_refuses);
}
