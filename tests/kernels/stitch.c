/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stitcher's renderer, with cameras that film a known scene. Where there is a GPU, or the
 * emulator, each result is also compared with the CPU back end's. */
#include <string.h>

#include "cuda/render/stitch/balance.h"
#include "cuda/render/warp/warp.h"
#include "tests/kernels/studio.h"

/* Seeded rows of rotated and scaled cameras, in any formats. They cover the output's middle
 * rows. */
static void
test_scene_comes_back (void)
{
#define F(name) GST_VIDEO_FORMAT_##name
  /* All but the last family take the tuned kernels. */
  static const struct {
    GstVideoFormat cameras[5], outputs[5];
  } families[] = {
    { { F (NV12), F (I420), F (NV21), F (UYVY), F (Y444) },
        { F (NV12), F (I420), F (NV21), F (NV12), F (I420) } },
    { { F (RGBA), F (ABGR), F (ARGB), F (BGRA), F (RGBA) },
        { F (RGBA), F (ABGR), F (ARGB), F (BGRA), F (RGBA) } },
    { { F (NV12), F (I420), F (NV12), F (UYVY), F (NV21) },
        { F (RGBA), F (ABGR), F (ARGB), F (BGRA), F (RGBA) } },
    { { F (P010_10LE), F (I420_10LE), F (P010_10LE), F (Y444_10LE), F (P010_10LE) },
        { F (P010_10LE), F (I420_10LE), F (NV12), F (BGRA), F (I420) } },
    { { F (NV12), F (BGR), F (P010_10LE), F (Y42B), F (RGBA) },
        { F (P010_10LE), F (UYVY), F (BGR), F (Y42B), F (NV12) } },
  };
#undef F

  for (int seed = 0; seed < 50; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const int family = seed / 10, count = seed == 7 ? CUV_MAX_CAMERAS : 1 + seed % 4, spacing = 120;
    const CuvSize size = { count * spacing + seed % 4, 81 + seed % 5 };
    g_auto (Studio) studio = studio_new (families[family].outputs[seed % 5], size, seed % 3);

    for (int i = 0; i < count; i++) {
      const double scale = g_rand_double_range (random, 0.9, seed % 10 < 8 ? 1.5 : 4.5);
      const double angle = g_rand_double_range (random, -0.06, 0.06);
      const CuvSize frame = { (int) (160 * scale), (int) (70 * scale) };
      const CuvMatrix to_centre = { { 1, 0, -(i + 0.5) * spacing, 0, 1, -size.height / 2.0, 0, 0,
          1 } };
      const CuvMatrix turn = { { scale * cos (angle), -scale * sin (angle), frame.width / 2.0,
          scale * sin (angle), scale * cos (angle), frame.height / 2.0, angle / 200, 0, 1 } };

      add_camera (&studio, (i * 7 + seed) % CUV_MAX_CAMERAS,
          (Camera){ families[family].cameras[g_rand_int_range (random, 0, 5)], frame,
              cuv_matrix_chain (&to_centre, &turn) });
    }
    studio.params.match_exposure = seed % 2;
    studio.params.parallax = seed % 4 < 2;
    render (&studio, 1);
    g_assert_cmpfloat (
        measure_error (&studio, (CuvBounds){ 0, 16, size.width, size.height - 16 }, NULL), <, 3);
  }
}

/* The corners are shown by no camera, and one camera lies wholly outside the output. */
static void
test_background (void)
{
  static const struct {
    GstVideoFormat format;
    int black[4];
  } cases[] = { { GST_VIDEO_FORMAT_NV12, { 16, 128, 128 } },
    { GST_VIDEO_FORMAT_RGBA, { 0, 0, 0, 0 } } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Studio) studio =
        studio_new (cases[i].format, (CuvSize){ 200, 120 }, CUV_BLEND_MULTIBAND);
    const CuvImage *image = &studio.result;

    render (&studio, 1);
    FOR_EACH_SAMPLE (image, c, x, y)
      g_assert_cmpfloat (read_sample (image, c, x, y), ==, cases[i].black[c]);

    add_camera (&studio, 0, shifted (GST_VIDEO_FORMAT_NV12, 120, 80, 0, 0));
    add_camera (&studio, 1, shifted (GST_VIDEO_FORMAT_NV12, 120, 80, 80, 40));
    add_camera (&studio, 2, shifted (GST_VIDEO_FORMAT_NV12, 120, 80, 900, 0));
    render (&studio, 1);
    g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 119, 79 }, NULL), <, 3);
    g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 80, 40, 199, 119 }, NULL), <, 3);
    FOR_EACH_SAMPLE (image, c, x, y) {
      const CuvPoint at = locate_sample (&image->channel[c], x, y);

      if ((at.x >= 120 && at.y < 40) || (at.x < 80 && at.y >= 80))
        g_assert_cmpfloat (read_sample (image, c, x, y), ==, cases[i].black[c]);
    }
  }
}

static void
test_tiny (void)
{
  for (int blend = 0; blend <= CUV_BLEND_NONE; blend++) {
    for (int size = 1; size <= 3; size++) {
      g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_I420, (CuvSize){ size, 1 }, blend);

      add_camera (&studio, 0, shifted (GST_VIDEO_FORMAT_I420, 1, 1, 0, 0));
      add_camera (&studio, 1, shifted (GST_VIDEO_FORMAT_I420, size, size, 0, 0));
      studio.params.match_exposure = TRUE;
      render (&studio, 1);
      g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 3, 3 }, NULL), <, 3);
    }
  }
}

/* A hole and a thin line in one camera's mask or alpha are filled by the other, even far from the
 * seam. */
static void
test_masks (void)
{
  static const CuvRect holes[] = { { 100, 30, 30, 40 }, { 72, 0, 2, 100 } };

  for (int i = 0; i < 12; i++) {
    g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_RGBA, (CuvSize){ 260, 100 }, i % 3);
    Camera masked = shifted (GST_VIDEO_FORMAT_RGBA, 200, 100, 0, 0);

    masked.hidden = holes[i / 3 % 2];
    masked.hides_by_alpha = i >= 6;
    add_camera (&studio, 0, masked);
    add_camera (&studio, 1, shifted (GST_VIDEO_FORMAT_RGBA, 200, 100, 60, 0));
    render (&studio, 1);
    g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 260, 100 }, NULL), <, 3);
  }
}

/* Two flat cameras, 80 levels apart, overlap from x = 200 to 400. */
static void
test_seam_profile (void)
{
  /* The steepest step between two pixels, and how far from the seam the change is over. */
  static const struct {
    double least_step, most_step;
    int reach;
  } profiles[] = {
    [CUV_BLEND_MULTIBAND] = { 0, 2, 60 },
    [CUV_BLEND_FEATHER] = { 2, 5, 24 },
    [CUV_BLEND_NONE] = { 67, 70, 1 },
  };

  for (int blend = 0; blend <= CUV_BLEND_NONE; blend++) {
    g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_NV12, (CuvSize){ 600, 240 }, blend);
    Camera dark = shifted (GST_VIDEO_FORMAT_NV12, 400, 240, 0, 0),
           bright = shifted (GST_VIDEO_FORMAT_NV12, 400, 240, 200, 0);

    dark.flat = 80;
    bright.flat = 160;
    add_camera (&studio, 0, dark);
    add_camera (&studio, 1, bright);
    render (&studio, 1);

    const CuvImage *image = &studio.result;
    for (int y = 0; y < image->height; y += 17) {
      double steepest = 0;

      for (int x = 1; x < image->width; x++) {
        const double step = read_sample (image, 0, x, y) - read_sample (image, 0, x - 1, y);

        g_assert_cmpfloat (step, >=, -1);
        g_assert_true (step == 0 || abs (x - 300) <= profiles[blend].reach);
        steepest = fmax (steepest, step);
      }
      g_assert_cmpfloat (steepest, >, profiles[blend].least_step);
      g_assert_cmpfloat (steepest, <=, profiles[blend].most_step);
    }
  }
}

static void
add_row_of_three (Studio *studio, const double gains[3][3])
{
  for (int i = 0; i < 3; i++) {
    Camera camera = shifted (GST_VIDEO_FORMAT_NV12, 100, 64, 80 * i, 0);

    memcpy (camera.gain, gains[i], sizeof camera.gain);
    add_camera (studio, i, camera);
  }
}

/* All cameras come to the geometric mean of their gains, from the first frame on. */
static void
test_exposure (void)
{
  static const double gains[3][3] = { { 1.15, 1.1, 0.9 }, { 0.9, 0.95, 1 }, { 1, 1.15, 0.8 } };
  const CuvBounds all = { 0, 0, 260, 64 };
  g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_NV12, (CuvSize){ 260, 64 }, CUV_BLEND_NONE);
  double means[3];

  for (int c = 0; c < 3; c++)
    means[c] = cbrt (gains[0][c] * gains[1][c] * gains[2][c]);
  add_row_of_three (&studio, gains);
  render (&studio, 1);
  g_assert_cmpfloat (measure_error (&studio, all, means), >, 15);
  studio.params.match_exposure = TRUE;
  render (&studio, 1);
  g_assert_cmpfloat (measure_error (&studio, all, means), <, 2.5);
}

static void
test_vignetting (void)
{
  static const GstVideoFormat formats[][2] = { { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_NV12 },
    { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_BGRA },
    { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGBA },
    { GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_P010_10LE } };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_auto (Studio) studio = studio_new (formats[i][1], (CuvSize){ 270, 120 }, CUV_BLEND_MULTIBAND);

    for (int k = 0; k < 2; k++) {
      Camera camera = shifted (formats[i][0], 160, 120, 110 * k, 0);

      camera.falloff = 0.6;
      add_camera (&studio, k, camera);
    }
    studio.params.match_exposure = TRUE;
    render (&studio, 1);
    g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 270, 120 }, NULL), <, 3);
  }
}

/* The second camera's map is 4 pixels off. Each camera then keeps its own side, and between them
 * the scene goes over from the one to the other without a step. */
static void
test_local_alignment (void)
{
  g_auto (Studio) studio =
      studio_new (GST_VIDEO_FORMAT_NV12, (CuvSize){ 400, 160 }, CUV_BLEND_NONE);
  double steps[2] = { 0, 0 };

  add_camera (&studio, 0, shifted (GST_VIDEO_FORMAT_NV12, 250, 160, 0, 0));
  add_camera (&studio, 1, shifted (GST_VIDEO_FORMAT_NV12, 250, 160, 150, 0));
  studio.cameras[1].map.m[2] -= 4;
  for (int parallax = 0; parallax < 2; parallax++) {
    studio.params.parallax = parallax;
    render (&studio, 2);
    g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 110, 160 }, NULL), <, 3);
    for (int y = 0; y < 160; y++) {
      for (int x = 1; x < 399; x++) {
        steps[parallax] = fmax (steps[parallax],
            fabs (read_sample (&studio.result, 0, x + 1, y)
                - 2 * read_sample (&studio.result, 0, x, y)
                + read_sample (&studio.result, 0, x - 1, y)));
      }
    }
  }
  g_assert_cmpfloat (steps[0], >, 12);
  g_assert_cmpfloat (steps[1], <=, 4);
}

/* When one camera's exposure jumps, the others' gains change smoothly. */
static void
test_exposure_is_smooth (void)
{
  static const double equal[3][3] = { { 0 } }, dimmed[3][3] = { { 0 }, { 0 }, { 0.6, 0.6, 0.6 } };
  /* The dim camera would get a gain beyond 1.15, so all are darkened by half of the excess. */
  const double mean = cbrt (0.6) * sqrt (1.15 * 0.6 / cbrt (0.6)), means[3] = { mean, mean, mean };
  g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_NV12, (CuvSize){ 260, 64 }, CUV_BLEND_NONE);

  studio.params.match_exposure = TRUE;
  add_row_of_three (&studio, equal);
  render (&studio, 2);
  add_row_of_three (&studio, dimmed);
  for (int frame = 0; frame < 15; frame++) {
    const double before = read_sample (&studio.result, 0, 10, 10);

    render (&studio, 1);
    g_assert_cmpfloat (fabs (read_sample (&studio.result, 0, 10, 10) - before), <=, 2);
  }
  studio.params.seconds = 1;
  render (&studio, 4);
  g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 260, 64 }, means), <, 2.5);
}

/* A brighter camera whose highlights flatten out must not drive the darker one's into clipping. */
static void
test_shoulder_limits_the_gain (void)
{
  CuvOverlapLevels overlap = { { 0, 1 }, 100, { { 60, 60, 60 }, { 90, 90, 90 } }, { 40, 60 } };
  CuvBalance linear[CUV_MAX_CAMERAS], curved[CUV_MAX_CAMERAS];

  cuv_balance_solve (&overlap, 1, linear);
  overlap.contrast[1] = 46;
  cuv_balance_solve (&overlap, 1, curved);
  g_assert_cmpfloat_with_epsilon (exp (linear[0].log_gain[1] - linear[1].log_gain[1]), 1.5, 0.001);
  g_assert_cmpfloat_with_epsilon (exp (curved[0].log_gain[1] - curved[1].log_gain[1]), 1.25, 0.05);
  g_assert_cmpfloat (exp (linear[0].log_gain[1]), <, 1.2);
}

static void
test_covered_camera_darkens_no_other (void)
{
  static const double gains[3][3] = { { 0 }, { 0 }, { 0.01, 0.01, 0.01 } };
  g_auto (Studio) studio = studio_new (GST_VIDEO_FORMAT_NV12, (CuvSize){ 260, 64 }, CUV_BLEND_NONE);

  studio.params.match_exposure = TRUE;
  add_row_of_three (&studio, gains);
  render (&studio, 1);
  g_assert_cmpfloat (measure_error (&studio, (CuvBounds){ 0, 0, 150, 64 }, NULL), <, 2.5);
}

/* The largest difference between what the stitcher and the warp make of one camera's seeded noise,
 * alpha included. The stitcher runs on `side`, and the warp on the CPU. The output starts that many
 * of its pixels into the frame. */
static double
compare_with_warp (int side, GstVideoFormat format, double scale, CuvPoint start)
{
  const CuvSize size = { 36, 20 }, frame = { (int) (scale * 40), (int) (scale * 24) };
  const CuvMap map = { { { scale, 0, (start.x + 0.5) * scale - 0.5, 0, scale,
                           (start.y + 0.5) * scale - 0.5, 0, 0, 1 } },
    .input = frame, .output = size };
  g_autoptr (CuvStitcher) stitcher = cuv_stitcher_new (streams[side]);
  g_autoptr (CuvBlock) scratch = NULL;
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func (g_free);
  CuvImage images[2];
  double worst = 0;

  for (int stitches = 0; stitches < 2; stitches++) {
    CuvStream *stream = streams[stitches ? side : CPU];
    CuvDevice *device = cuv_stream_get_device (stream);
    g_autoptr (GRand) random = g_rand_new_with_seed (1);
    g_autoptr (Picture) src = picture_new (device, format, frame.width, frame.height, 16);
    g_autoptr (Picture) dst = new_output_picture (stream, format, size);
    g_autofree guint8 *noise = random_bytes (random, src->info.size);
    const CuvImage frames[CUV_MAX_CAMERAS] = { src->image };

    block_write (src->block, stream, noise);
    if (stitches)
      MUST (cuv_stitcher_run (
          stitcher, &dst->image, frames, &(CuvStitchParams){ { { map } } }, &error));
    else
      MUST (cuv_warp (stream, &dst->image, frames,
          &(CuvWarpParams){ map, CUV_INTERPOLATION_AUTO, CUV_BORDER_REFLECT }, &scratch, &error));
    g_ptr_array_add (results, block_read (dst->block, stream));
    images[stitches] = view_on_host (dst, results->pdata[stitches]);
    assert_padding_is_untouched (dst, results->pdata[stitches]);
  }
  FOR_EACH_SAMPLE (images, c, x, y)
    worst =
        fmax (worst, fabs (read_sample (&images[0], c, x, y) - read_sample (&images[1], c, x, y)));
  return worst;
}

/* So colours are weighed by alpha, and a shrunk camera does not alias, at any scale. A camera that
 * is binned is the same only where the bins are the output's samples, which sited chroma's are not.
 */
static void
test_samples_like_the_warp (void)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_A420,
    GST_VIDEO_FORMAT_RGBA64_LE, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_Y444_10LE };
  static const double scales[] = { 0.6, 1, 1.5, 1.6, 2, 2.5, 3, 4, 7, 16, 23 };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    for (const double *scale = scales; scale < scales + G_N_ELEMENTS (scales); scale++) {
      const gboolean is_binned = i >= 3 && *scale >= 2;

      if (!is_binned)
        g_assert_cmpfloat (
            compare_with_warp (last_side, formats[i], *scale, (CuvPoint){ 1.3, 1.6 }), <=, 1);
      else if (*scale == floor (*scale) && *scale <= 16 && formats[i] != GST_VIDEO_FORMAT_NV12)
        g_assert_cmpfloat (
            compare_with_warp (last_side, formats[i], *scale, (CuvPoint){ 2, 2 }), <=, 1);
    }
  }
}

int
main (int argc, char **argv)
{
  last_side = sides_init_named (&argc, &argv);
  g_test_add_func ("/stitch/scene-comes-back", test_scene_comes_back);
  g_test_add_func ("/stitch/samples-like-the-warp", test_samples_like_the_warp);
  g_test_add_func ("/stitch/background", test_background);
  g_test_add_func ("/stitch/tiny", test_tiny);
  g_test_add_func ("/stitch/masks", test_masks);
  g_test_add_func ("/stitch/seam-profile", test_seam_profile);
  g_test_add_func ("/stitch/exposure", test_exposure);
  g_test_add_func ("/stitch/exposure-is-smooth", test_exposure_is_smooth);
  g_test_add_func ("/stitch/vignetting", test_vignetting);
  g_test_add_func ("/stitch/local-alignment", test_local_alignment);
  g_test_add_func ("/stitch/shoulder", test_shoulder_limits_the_gain);
  g_test_add_func ("/stitch/covered-camera", test_covered_camera_darkens_no_other);
  return sides_run ();
}
