/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stitcher's renderer, with cameras that film a known scene. Where there is a GPU, or the
 * emulator, each result is also compared with the CPU back end's. */
#include "cuda/render/stitch/stitch.h"

#include <string.h>

#include "cuda/common/color.h"
#include "cuda/common/sample.h"
#include "cuda/render/stitch/balance.h"
#include "cuda/render/warp/warp.h"
#include "tests/kernels/sides.h"

#define UNTOUCHED 0xa5
#define FRAME_SECONDS (1.0 / 30)

typedef struct {
  GstVideoFormat format;
  CuvSize size;
  CuvMatrix map;           /* from the output to the frame */
  double gain[3];          /* 0 stands for 1 */
  double falloff;          /* in stops, in the corners */
  double flat;             /* the level of a camera that films no scene, or 0 */
  CuvRect hidden;          /* is masked, and shows white */
  gboolean hides_by_alpha; /* that part is transparent instead of masked */
} Camera;

/* One stitcher for each back end. Without a GPU, only the first is used. */
typedef struct {
  CuvStitcher *stitcher[2];
  CuvStitchParams params;
  Camera cameras[CUV_MAX_CAMERAS];
  GstVideoFormat format;
  CuvSize size;

  /* The last result of the last back end. */
  guint8 *bytes;
  CuvImage result;
} Studio;

static int last_side;

static const CuvImage rgb = {
  .model = CUV_MODEL_RGB, .n_channels = 3, .full_range = true, .depth = 8
};

static Studio
studio_new (GstVideoFormat format, CuvSize size, CuvBlend blend)
{
  Studio studio = {
    .params = { .blend = blend, .seconds = FRAME_SECONDS }, .format = format, .size = size
  };

  for (int side = CPU; side <= last_side; side++)
    studio.stitcher[side] = cuv_stitcher_new (streams[side]);
  return studio;
}

static void
studio_clear (Studio *studio)
{
  for (int side = CPU; side <= last_side; side++)
    cuv_stitcher_free (studio->stitcher[side]);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    g_clear_pointer (&studio->params.camera[i].mask, g_bytes_unref);
  g_free (studio->bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Studio, studio_clear)

static gboolean
is_hidden (const Camera *camera, double x, double y)
{
  const CuvRect *r = &camera->hidden;

  return x >= r->x && x < r->x + r->width && y >= r->y && y < r->y + r->height;
}

static void
add_camera (Studio *studio, int index, Camera camera)
{
  const gsize pixels = (gsize) camera.size.width * camera.size.height;

  studio->cameras[index] = camera;
  studio->params.camera[index].map =
      (CuvMap){ camera.map, .input = camera.size, .output = studio->size };
  if (camera.hidden.width > 0 && !camera.hides_by_alpha) {
    guint8 *mask = g_malloc (pixels);

    for (int y = 0; y < camera.size.height; y++) {
      for (int x = 0; x < camera.size.width; x++)
        mask[y * camera.size.width + x] = !is_hidden (&camera, x, y);
    }
    studio->params.camera[index].mask = g_bytes_new_take (mask, pixels);
  }
}

/* A camera whose first pixel lies at (x, y) of the output. */
static Camera
shifted (GstVideoFormat format, int width, int height, double x, double y)
{
  return (Camera){ format, { width, height }, { { 1, 0, -x, 0, 1, -y, 0, 0, 1 } } };
}

/* It is smooth, so that resampling changes it little. */
static void
get_scene (CuvPoint at, double *color)
{
  const double gray = 110 + 40 * sin (at.x / 9 + 2 * cos (at.y / 23));

  for (int c = 0; c < 3; c++)
    color[c] = gray + 25 * cos (at.x / 41 + at.y / 31 + 2 * c);
}

static double
to_stored (const CuvColorMatrix *matrix, int channel, const double *color)
{
  const float *m = matrix->m[channel];

  return m[0] * color[0] + m[1] * color[1] + m[2] * color[2] + m[CUV_MAX_CHANNELS];
}

static CuvPoint
locate_sample (const CuvChannel *channel, int x, int y)
{
  return (CuvPoint){ (x << channel->sub_x) + (double) channel->site_x,
    (y << channel->sub_y) + (double) channel->site_y };
}

#define FOR_EACH_SAMPLE(image, c, x, y)                        \
  for (int (c) = 0; (c) < (image)->n_channels; (c)++)          \
    for (int (y) = 0; (y) < (image)->channel[c].height; (y)++) \
      for (int (x) = 0; (x) < (image)->channel[c].width; (x)++)

/* The picture's image, over a copy of its bytes. */
static CuvImage
view_on_host (const Picture *picture, guint8 *bytes)
{
  CuvImage image = picture->image;

  for (int c = 0; c < image.n_channels; c++)
    image.channel[c].data = bytes + (image.channel[c].data - cuv_block_get_data (picture->block));
  return image;
}

static Picture *
film (const Camera *camera, int side)
{
  Picture *frame = picture_new (cuv_stream_get_device (streams[side]), camera->format,
      camera->size.width, camera->size.height, 4);
  g_autofree guint8 *bytes = g_malloc0 (frame->info.size);
  const CuvImage image = view_on_host (frame, bytes);
  const CuvMatrix to_output = cuv_matrix_invert (&camera->map);
  CuvColorMatrix matrix;

  cuv_color_matrix (&image, &rgb, &matrix);
  FOR_EACH_SAMPLE (&image, c, x, y) {
    const CuvPoint at = locate_sample (&image.channel[c], x, y);
    const double radius2 = pow (hypot (2 * at.x + 1 - image.width, 2 * at.y + 1 - image.height)
            / hypot (image.width, image.height),
        2);
    double color[3];

    get_scene (cuv_matrix_move (&to_output, at), color);
    for (int k = 0; k < 3; k++) {
      color[k] =
          camera->flat > 0 ? camera->flat : color[k] * (camera->gain[k] > 0 ? camera->gain[k] : 1);
      color[k] *= exp2 (-camera->falloff * radius2);
      color[k] = is_hidden (camera, at.x, at.y) ? 255 : color[k];
    }
    cuv_sample_store (&image, cuv_sample_address (&image.channel[c], x, y),
        cuv_sample_quantize (&image,
            c == 3 && is_hidden (camera, at.x, at.y) && camera->hides_by_alpha
                ? 0
                : (float) to_stored (&matrix, c, color)));
  }
  block_write (frame->block, streams[side], bytes);
  return frame;
}

/* In levels of 8 bits. */
static double
read_sample (const CuvImage *image, int c, int x, int y)
{
  return cuv_sample_load (image, cuv_sample_address (&image->channel[c], x, y))
      / (double) (1 << (image->depth - 8));
}

/* Every byte is set, since the padding of the rows is downloaded too. */
static Picture *
new_output_picture (CuvStream *stream, GstVideoFormat format, CuvSize size)
{
  Picture *picture =
      picture_new (cuv_stream_get_device (stream), format, size.width, size.height, 16);
  g_autofree guint8 *blank = memset (g_malloc (picture->info.size), UNTOUCHED, picture->info.size);

  block_write (picture->block, stream, blank);
  return picture;
}

static void
assert_padding_is_untouched (const Picture *picture, const guint8 *bytes)
{
  g_autofree guint8 *copy = g_memdup2 (bytes, picture->info.size);
  const CuvImage image = view_on_host (picture, copy);

  FOR_EACH_SAMPLE (&image, c, x, y)
    memset (cuv_sample_address (&image.channel[c], x, y), UNTOUCHED, image.depth > 8 ? 2 : 1);
  for (gsize i = 0; i < picture->info.size; i++)
    g_assert_cmpint (copy[i], ==, UNTOUCHED);
}

static void
render_on (Studio *studio, int side, int n_frames)
{
  g_autoptr (GPtrArray) pictures = g_ptr_array_new_with_free_func ((GDestroyNotify) picture_free);
  g_autoptr (Picture) dst = new_output_picture (streams[side], studio->format, studio->size);
  CuvImage frames[CUV_MAX_CAMERAS] = { 0 };

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (studio->params.camera[i].map.input.width > 0) {
      Picture *frame = film (&studio->cameras[i], side);

      g_ptr_array_add (pictures, frame);
      frames[i] = frame->image;
    }
  }
  for (int i = 0; i < n_frames; i++)
    MUST (cuv_stitcher_run (studio->stitcher[side], &dst->image, frames, &studio->params, &error));
  studio->bytes = block_read (dst->block, streams[side]);
  studio->result = view_on_host (dst, studio->bytes);
  assert_padding_is_untouched (dst, studio->bytes);
}

/* The back ends may differ by a level or two of rounding, and at a few pixels on a picture's edge
 * or on a hard seam. */
static void
render (Studio *studio, int n_frames)
{
  g_free (studio->bytes);
  render_on (studio, CPU, n_frames);
  if (last_side == CPU)
    return;

  g_autofree guint8 *expected_bytes = studio->bytes;
  const CuvImage expected = studio->result;
  int unlike = 0;

  render_on (studio, GPU, n_frames);
  FOR_EACH_SAMPLE (&expected, c, x, y)
    unlike += fabs (read_sample (&expected, c, x, y) - read_sample (&studio->result, c, x, y)) > 2;
  g_assert_cmpint (unlike, <=, studio->size.width * studio->size.height / 2000);
}

/* The largest difference from the scene, with these gains, within a rectangle of the output. */
static double
measure_error (const Studio *studio, CuvBounds within, const double *gains)
{
  const CuvImage *image = &studio->result;
  CuvColorMatrix matrix;
  double worst = 0;

  cuv_color_matrix (image, &rgb, &matrix);
  FOR_EACH_SAMPLE (image, c, x, y) {
    const CuvPoint at = locate_sample (&image->channel[c], x, y);
    double color[3];

    get_scene (at, color);
    for (int k = 0; k < 3; k++)
      color[k] *= gains ? gains[k] : 1;
    if (cuv_bounds_contain (within, at) && (c < 3 || image->has_alpha))
      worst = fmax (worst,
          fabs (read_sample (image, c, x, y)
              - to_stored (&matrix, c, color) / (1 << (image->depth - 8))));
  }
  return worst;
}

/* Seeded rows of turned and scaled cameras, in any formats. They cover the output's middle rows. */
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

/* When one camera's exposure jumps, the others glide. */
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
  if (g_strcmp0 (g_getenv ("GST_CUDA_VISION_BACKEND"), "cpu") == 0) {
    sides_init_cpu (&argc, &argv);
  } else {
    sides_init (&argc, &argv);
    last_side = GPU;
  }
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
