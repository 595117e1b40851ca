/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The warp in every format, interpolation and border, against the reference. */
#include "tests/support/suite.h"
#include "tests/support/warp-rig.h"

#define BORDER_COLOR 0x80c03060

GST_START_TEST (test_every_mode)
{
  /* The input lies rotated in the middle of the output, with more than one period of border. */
  const Warp warp = { { 0.83, -0.41, 52.3, 0.37, 0.91, 21.7, 0.0007, -0.0011, 1 },
    .color = BORDER_COLOR };
  g_autoptr (Frame) in = frame_new_noise (frame_formats[__i__], 45, 37, __i__);
  g_autoptr (Rig) rig = warp_rig_new ("", 131, 99);

  warp_rig_check_modes (rig, in, warp);
}
GST_END_TEST;

GST_START_TEST (test_other_formats)
{
  g_autoptr (Frame) in = frame_new_noise (frame_formats[__i__], 21, 17, __i__);
  g_autoptr (Rig) rig = warp_rig_new ("", 33, 25);
  Warp warp = warp_keystone;

  warp.color = BORDER_COLOR;
  warp_rig_check_modes (rig, in, warp);
}
GST_END_TEST;

static void
check_exact (Rig *rig, const Frame *in, Warp warp, const char *what)
{
  for (warp.interpolation = 0; warp.interpolation < N_INTERPOLATIONS; warp.interpolation++) {
    warp_rig_set (rig, &warp);
    g_autoptr (Frame) out = rig_process_frame (rig, in);
    g_autoptr (Frame) expected = frame_new_like (out);

    warp_reference (expected, in, &warp);
    frame_assert_near (out, expected, 0, what);
  }
}

GST_START_TEST (test_identity_is_exact)
{
  static const char *const interpolations[] = { "nearest", "linear", "cubic", "area" };
  static const int sizes[][2] = { { 321, 241 }, { 3, 3 }, { 1, 1 } };
  g_autoptr (Rig) rig =
      rig_new (UPLOAD " ! cudawarpperspective name=warp matrix=1,0,0,0,1,0,0,0,1 ! " DOWNLOAD);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (Frame) in = frame_new_noise (frame_formats[__i__], sizes[i][0], sizes[i][1], i);

    for (guint j = 0; j < G_N_ELEMENTS (interpolations); j++) {
      rig_set (rig, "warp", "interpolation", interpolations[j]);
      g_autoptr (GstSample) out = rig_process (rig, in);

      frame_assert_sample (out, in, interpolations[j]);
    }
  }
}
GST_END_TEST;

/* With even numbers and centred chroma, the chroma samples also land on each other. */
GST_START_TEST (test_shifts_and_turns_are_exact)
{
  g_autofree char *format = g_strconcat (frame_formats[__i__], ",chroma-site=jpeg", NULL);
  g_autoptr (Frame) in = frame_new_noise (format, 134, 134, __i__);
  g_autoptr (Rig) rig = warp_rig_new ("", 134, 134);
  const GstVideoFormatInfo *facts = in->info.finfo;

  check_exact (rig, in, (Warp){ { 1, 0, 6, 0, 1, -10, 0, 0, 1 }, .color = OPAQUE_BLACK }, "shift");
  check_exact (rig, in, (Warp){ { 1, 0, -70, 0, 1, 8, 0, 0, 1 }, .border = WRAP }, "wrapped shift");
  check_exact (rig, in, (Warp){ { -1, 0, 133, 0, -1, 133, 0, 0, 1 } }, "half turn");
  if (facts->w_sub[1] == facts->h_sub[1]) {
    check_exact (rig, in, (Warp){ { 0, -1, 133, 1, 0, 0, 0, 0, 1 } }, "quarter turn");
    check_exact (rig, in, (Warp){ { 0, 1, 0, -1, 0, 133, 0, 0, 1 } }, "three quarter turns");
  }
  if (facts->w_sub[1] == 0)
    check_exact (rig, in, (Warp){ { 1, 0, 3, 0, 1, 1, 0, 0, 1 }, .border = REFLECT }, "odd shift");
}
GST_END_TEST;

static const char *const colorimetries[] = { "NV12,chroma-site=jpeg,colorimetry=bt601",
  "NV12,chroma-site=mpeg2,colorimetry=bt709", "NV21,chroma-site=cosited,colorimetry=1:3:5:1",
  "I420,chroma-site=v-cosited,colorimetry=1:4:0:0", "YUY2,chroma-site=mpeg2,colorimetry=bt709",
  "Y42B,chroma-site=jpeg,colorimetry=1:4:0:0", "Y444,colorimetry=2:6:5:1",
  "P010_10LE,chroma-site=cosited,colorimetry=2:6:5:1", "P010_10LE,colorimetry=1:3:5:1" };

GST_START_TEST (test_siting_and_colorimetry)
{
  static const guint32 colors[] = { OPAQUE_BLACK, 0xffffffff, 0xffff0000, 0xff00ff00, 0xff0000ff };
  g_autoptr (Frame) in = frame_new_noise (colorimetries[__i__], 70, 50, __i__);
  g_autoptr (Rig) rig = warp_rig_new ("", 91, 67);
  Warp warp = { { -1.3, 0.2, 80, 0.1, 0.7, 9, 0.001, 0, 1 }, LINEAR };

  for (guint i = 0; i < G_N_ELEMENTS (colors); i++) {
    warp.color = colors[i];
    warp_rig_set (rig, &warp);
    g_autoptr (Frame) out = rig_process_frame (rig, in);

    if (in->info.finfo->w_sub[1])
      fail_unless_equals_int (out->info.chroma_site, in->info.chroma_site);
    warp_assert_right (out, in, &warp);
  }
}
GST_END_TEST;

GST_START_TEST (test_conversion_keeps_colors)
{
  static const char *const targets[] = { "RGB", "BGR", "RGBA", "RGBP", "GRAY8", "NV12" };
  const char *target = targets[__i__];
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudawarpperspective border-mode=replicate ! " DOWNLOAD
                                        " ! video/x-raw,format=%s,width=41,height=31",
      target);

  for (int i = 0; i < FRAME_N_FORMATS; i++) {
    gboolean gray =
        g_str_has_prefix (target, "GRAY") || g_str_has_prefix (frame_formats[i], "GRAY");
    guint32 color = gray ? 0xffc8c8c8 : 0xffc86432;
    g_autoptr (Frame) in = frame_new_color (frame_formats[i], 64, 48, color);
    g_autoptr (Frame) out = rig_process_frame (rig, in);
    g_autoptr (Frame) expected = frame_new_like (out);

    FOR_EACH_SAMPLE (expected, c, x, y)
      *frame_at (expected, c, x, y) = frame_color (expected, c, color);
    frame_assert_near (out, expected, 2, frame_formats[i]);
  }
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_every_mode, 0, FRAME_N_FORMATS);
  tcase_add_loop_test (quick, test_other_formats, FRAME_N_FORMATS, FRAME_N_ALL_FORMATS);
  tcase_add_loop_test (quick, test_identity_is_exact, 0, FRAME_N_FORMATS);
  tcase_add_loop_test (quick, test_shifts_and_turns_are_exact, 0, FRAME_N_FORMATS);
  tcase_add_loop_test (quick, test_siting_and_colorimetry, 0, G_N_ELEMENTS (colorimetries));
  tcase_add_loop_test (quick, test_conversion_keeps_colors, 0, 6);
}
