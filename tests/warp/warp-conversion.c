/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The warp into another format, against the reference. */
#include "tests/support/suite.h"
#include "tests/support/warp-rig.h"

/* Large enough for tiles that lie wholly inside the input, with a border on two sides. */
#define IN_WIDTH 171
#define IN_HEIGHT 93
#define OUT_SIZE "width=150,height=83"

static Rig *
rig_new_converting (const char *target)
{
  return rig_new (UPLOAD " ! cudawarpperspective name=warp ! " DOWNLOAD " ! video/x-raw," OUT_SIZE
                         ",format=%s",
      target);
}

static void
check (Rig *rig, const char *source, const Warp *warp)
{
  g_autoptr (Frame) in = frame_new_noise (source, IN_WIDTH, IN_HEIGHT, g_str_hash (source));
  g_autofree char *what = g_strdup_printf (
      "from %s, interpolation %d, border %d", source, warp->interpolation, warp->border);

  warp_rig_set (rig, warp);
  g_autoptr (Frame) out = rig_process_frame (rig, in);
  g_autoptr (Frame) expected = frame_new_like (out);

  warp_reference (expected, in, warp);
  frame_assert_near (out, expected, 2 * (out->channel[0].max + 1) / 256, what);
}

static const char *const promised[] = { "RGB", "BGR", "RGBA", "RGBP", "GRAY8", "NV12" };

static void
check_every_source (const char *target, int turn)
{
  g_autoptr (Rig) rig = rig_new_converting (target);
  Warp warp = warp_keystone;

  warp.color = 0x80c03060;
  for (int i = 0; i < FRAME_N_FORMATS; i++) {
    warp.interpolation = (i + turn) % N_INTERPOLATIONS;
    warp.border = (i + turn) % 2 ? CONSTANT : (i + turn) % N_BORDERS;
    check (rig, frame_formats[i], &warp);
  }
}

GST_START_TEST (test_every_format_to_the_common_ones)
{
  for (int turn = 0; turn < N_INTERPOLATIONS; turn++)
    check_every_source (promised[__i__], turn);
}
GST_END_TEST;

GST_START_TEST (test_every_pair) { check_every_source (frame_formats[__i__], __i__); }
GST_END_TEST;

GST_START_TEST (test_other_formats_to_and_from_the_common_ones)
{
  g_autoptr (Rig) to_common = rig_new_converting (__i__ % 2 ? "RGBA" : "NV12");
  g_autoptr (Rig) from_common = rig_new_converting (frame_formats[__i__]);

  check (to_common, frame_formats[__i__], &warp_keystone);
  check (from_common, __i__ % 2 ? "NV12" : "RGBA", &warp_keystone);
}
GST_END_TEST;

static const char *const sited_sources[] = { "NV12,chroma-site=jpeg,colorimetry=bt601",
  "NV12,chroma-site=mpeg2,colorimetry=bt709", "I420,chroma-site=cosited,colorimetry=1:3:5:1",
  "I420,chroma-site=jpeg,colorimetry=1:4:0:0", "Y42B,chroma-site=jpeg,colorimetry=1:4:0:0",
  "YUY2,chroma-site=mpeg2,colorimetry=2:4:7:1", "UYVY,chroma-site=jpeg,colorimetry=bt709",
  "P010_10LE,chroma-site=v-cosited,colorimetry=2:6:5:1", "BGRx" };
static const char *const sited_targets[] = { "RGBA", "RGBP", "GRAY8",
  "NV12,chroma-site=mpeg2,colorimetry=bt709", "NV12,chroma-site=jpeg,colorimetry=1:4:0:0",
  "NV12,chroma-site=cosited,colorimetry=2:6:5:1" };

GST_START_TEST (test_siting_range_and_matrix)
{
  g_autoptr (Rig) rig = rig_new_converting (sited_targets[__i__]);

  for (guint i = 0; i < G_N_ELEMENTS (sited_sources); i++)
    check (rig, sited_sources[i], &warp_keystone);
}
GST_END_TEST;

/* The codes are those of the standards' colour bars, so they check the reference too. */
GST_START_TEST (test_red_by_the_book)
{
  static const struct {
    const char *format;
    int codes[3];
  } reds[] = { { "NV12,colorimetry=bt601", { 81, 90, 240 } },
    { "NV12,colorimetry=bt709", { 63, 102, 240 } },
    { "I420,colorimetry=1:4:0:0", { 76, 85, 255 } } };
  g_autoptr (Rig) rig = rig_new_converting ("RGB");

  for (guint i = 0; i < G_N_ELEMENTS (reds); i++) {
    g_autoptr (Frame) in = frame_new (reds[i].format, 300, 200);
    g_autoptr (Frame) red = frame_new_color ("RGB", 150, 83, 0xffff0000);

    FOR_EACH_SAMPLE (in, c, x, y)
      *frame_at (in, c, x, y) = reds[i].codes[c];
    g_autoptr (Frame) out = rig_process_frame (rig, in);
    frame_assert_near (out, red, 1, reds[i].format);
  }
}
GST_END_TEST;

/* The default border is black, and chroma samples lie further in than the outermost pixels. */
GST_START_TEST (test_plain_conversion_keeps_the_edges)
{
  static const char *const sources[] = { "NV12,chroma-site=jpeg", "I420,chroma-site=mpeg2", "YUY2",
    "P010_10LE" };
  static const char *const targets[] = { "RGBA", "RGB", "Y444,colorimetry=bt601" };
  g_autoptr (Rig) rig = rig_new_converting (targets[__i__]);

  for (guint i = 0; i < G_N_ELEMENTS (sources) * N_INTERPOLATIONS; i++) {
    g_autoptr (Frame) in = frame_new_color (sources[i / N_INTERPOLATIONS], 150, 83, 0xff2040e0);
    g_autoptr (Frame) expected = frame_new_color (targets[__i__], 150, 83, 0xff2040e0);
    const Warp warp = { .matrix = { 1, 0, 0, 0, 1, 0, 0, 0, 1 },
      .interpolation = i % N_INTERPOLATIONS,
      .border = CONSTANT,
      .color = 0xff000000 };

    warp_rig_set (rig, &warp);
    g_autoptr (Frame) out = rig_process_frame (rig, in);
    frame_assert_near (out, expected, 2, sources[i / N_INTERPOLATIONS]);
  }
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_every_format_to_the_common_ones, 0, G_N_ELEMENTS (promised));
  tcase_add_loop_test (quick, test_siting_range_and_matrix, 0, G_N_ELEMENTS (sited_targets));
  tcase_add_loop_test (
      quick, test_other_formats_to_and_from_the_common_ones, FRAME_N_FORMATS, FRAME_N_ALL_FORMATS);
  tcase_add_test (quick, test_red_by_the_book);
  tcase_add_loop_test (quick, test_plain_conversion_keeps_the_edges, 0, 3);
  tcase_add_loop_test (heavy, test_every_pair, 0, FRAME_N_FORMATS);
}
