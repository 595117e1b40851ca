/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the warp with the plain sampler on seeded random cases: the GPU's kernels or the CPU's
 * runs, as GST_CUDA_VISION_BACKEND says. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cuda/geometry/geometry.h"
#include "cuda/geometry/lens.h"
#include "tests/kernels/warp-compare.h"

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_NV21,
  GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_BGR,
  GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_RGBP };

static CuvSize
random_size (GRand *random)
{
  const int width = g_rand_int_range (random, 1, g_rand_int_range (random, 0, 4) ? 330 : 6);

  return (
      CuvSize){ width, g_rand_int_range (random, 1, g_rand_int_range (random, 0, 4) ? 330 : 6) };
}

/* A rotation and a scaling about the centres, tilted so that the horizon is sometimes in view. */
static CuvMatrix
random_map (GRand *random, double largest_turn, double least_shrink, double largest_shrink,
    CuvSize dst, CuvSize src)
{
  const double angle = g_rand_double_range (random, 0, largest_turn);
  const double scale =
      exp2 (g_rand_double_range (random, log2 (least_shrink), log2 (largest_shrink)));
  const double tilt = g_rand_boolean (random) ? 0.001 : 0.01;
  const double a = scale * cos (angle), b = scale * sin (angle);
  const double g = g_rand_double_range (random, -tilt, tilt),
               h = g_rand_double_range (random, -tilt, tilt);
  const double x = dst.width / 2.0, y = dst.height / 2.0, u = src.width / 2.1, v = src.height / 2.1;
  const double w = 1 - g * x - h * y;

  return (CuvMatrix){ { a + u * g, -b + u * h, -a * x + b * y + u * w, b + v * g, a + v * h,
      -b * x - a * y + v * w, g, h, w } };
}

/* Upright maps get tiles of another shape, so a quarter of the maps are upright. */
static Case
random_case (GRand *random, int seed)
{
  Case self = { .from = PICK (random, formats) };

  self.to = seed % 5 < 2 ? self.from
      : seed % 5 == 2    ? GST_VIDEO_FORMAT_ARGB
                         : PICK (random, formats);
  self.src = random_size (random);
  self.dst = random_size (random);
  self.params.map.matrix =
      random_map (random, seed % 4 ? 2 * G_PI : 0.12, 0.25, 5.7, self.dst, self.src);
  self.params.interpolation = seed % 3;

  const int border = g_rand_int_range (random, -2, 5);
  self.params.border = MAX (0, border);
  self.params.border_argb = g_rand_int (random);
  return self;
}

/* Very near a tie, the choice of a neighbour or of a number of boxes may go either way. */
static double
allow_for_ties (const Case *self)
{
  const CuvInterpolation interpolation = self->params.interpolation;

  return interpolation == CUV_INTERPOLATION_NEAREST || interpolation >= CUV_INTERPOLATION_AREA
      ? 0.004
      : 0;
}

static void
test_homography (void)
{
  for (int seed = 0; seed < 1000; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const Case self = random_case (random, seed);

    warp_compare (&self, random, seed, 0, allow_for_ties (&self));
  }
}

static void
test_area (void)
{
  for (int seed = 0; seed < 120; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.dst = (CuvSize){ 1 + self.dst.width / 3, 1 + self.dst.height / 5 };
    self.params.map.matrix = random_map (
        random, seed % 2 ? 2 * G_PI : 0.12, 0.25, seed % 3 ? 4 : 60, self.dst, self.src);
    self.params.interpolation = CUV_INTERPOLATION_AREA;
    warp_compare (&self, random, seed, 0, allow_for_ties (&self));
  }
}

/* Most of these maps cross the shrink at which the filter fades. */
static void
test_auto (void)
{
  for (int seed = 0; seed < 120; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.dst = (CuvSize){ 1 + self.dst.width / 2, 1 + self.dst.height / 2 };
    self.params.map.matrix =
        random_map (random, seed % 2 ? 2 * G_PI : 0.12, 1.3, 2.2, self.dst, self.src);
    self.params.interpolation = CUV_INTERPOLATION_AUTO;
    warp_compare (&self, random, seed, 0, allow_for_ties (&self));
  }
}

/* Scaling by another factor on each axis, with flips, quarter turns and a letterbox. */
static Case
random_scaling (GRand *random, int seed)
{
  Case self = random_case (random, seed);
  double *m = memset (self.params.map.matrix.m, 0, sizeof (CuvMatrix));

  self.dst = (CuvSize){ 1 + self.dst.width / (1 + seed % 7 * seed % 7),
    1 + self.dst.height / (1 + seed % 11) };
  for (gsize axis = 0; axis < 2; axis++) {
    const gsize along = seed % 4 == 3 ? !axis : axis;
    const double from = axis ? self.src.height : self.src.width,
                 to = along ? self.dst.height : self.dst.width;
    const double scale =
        from / to * g_rand_double_range (random, 0.9, 1.3) * (g_rand_boolean (random) ? 1 : -1);

    m[3 * axis + along] = scale;
    m[3 * axis + 2] = (from - 1) / 2 - scale * (to - 1) / 2;
  }
  m[8] = 1;
  self.params.map.clips = seed % 3 == 0;
  self.params.map.clip = cuv_quad_from_bounds (
      (CuvBounds){ -0.5, 0.3 * self.dst.height, self.dst.width, 0.7 * self.dst.height });
  self.params.border = CUV_BORDER_REPLICATE;
  self.params.interpolation = seed % 2 ? CUV_INTERPOLATION_AUTO : CUV_INTERPOLATION_AREA;
  return self;
}

static void
test_resize (void)
{
  for (int seed = 0; seed < 300; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_scaling (random, seed);

    if (seed % 5 == 4) {
      self.params.store =
          (CuvStore){ 1 + seed % 2, { 1.0f / 256, 1.0f / 256, 1.0f / 256 }, { 1, 1, 1 } };
      self.to = GST_VIDEO_FORMAT_RGB;
    }
    warp_compare (&self, random, seed, 0, 0);
  }
}

/* Near black, a gamma of 2.4 magnifies the filters' rounding many times, so a few samples differ.
 */
static void
test_hdr (void)
{
  for (int seed = 0; seed < 120; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = seed % 4 ? random_case (random, seed) : random_scaling (random, seed / 4);

    self.from = seed % 3 ? self.from : GST_VIDEO_FORMAT_P010_10LE;
    self.params.interpolation = seed % 7 < 5 && seed % 4 ? seed % 7
        : seed % 4                                       ? CUV_INTERPOLATION_LINEAR
                                                         : CUV_INTERPOLATION_AUTO;
    self.transfer[0] = seed % 2 ? CUV_TRANSFER_PQ : g_rand_int_range (random, 0, 3);
    self.transfer[1] = seed % 2 ? CUV_TRANSFER_SDR : g_rand_int_range (random, 0, 3);
    self.primaries[seed / 2 % 2] = CUV_PRIMARIES_BT2020;
    warp_compare (&self, random, seed, 1.0 / 256, 0.01);
  }
}

static void
test_tone_map (void)
{
  for (int seed = 0; seed < 48; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.from = GST_VIDEO_FORMAT_P010_10LE;
    self.to = formats[seed % 3 == 0 ? 5 : seed % 3];
    self.dst = (CuvSize){ GST_ROUND_UP_2 (self.dst.width), GST_ROUND_UP_2 (self.dst.height) };
    self.params.interpolation = CUV_INTERPOLATION_LINEAR;
    self.params.border_argb = 0xff000000;
    self.transfer[0] = seed / 4 % 2 ? CUV_TRANSFER_PQ : CUV_TRANSFER_HLG;
    self.primaries[0] = CUV_PRIMARIES_BT2020;
    warp_compare (&self, random, seed, 0, 0.001);
  }
}

static CuvLens
random_lens (GRand *random, CuvSize size)
{
  const double focal = g_rand_double_range (random, 150, 900),
               yaw = g_rand_double_range (random, -0.1, 0.1);
  CuvLensParams params = { g_rand_boolean (random) ? CUV_LENS_PINHOLE : CUV_LENS_FISHEYE,
    { { focal, 0, size.width / 2.0, 0, focal * 1.02, size.height / 2.0, 0, 0, 1 } },
    .rotation = { { cos (yaw), 0, sin (yaw), 0, 1, 0, -sin (yaw), 0, cos (yaw) } } };

  params.new_camera = params.camera;
  params.projection = g_rand_int_range (random, 0, 3);
  for (int i = 0; i < (params.model == CUV_LENS_PINHOLE ? CUV_MAX_DISTORTION : 4); i++)
    params.distortion[i] = g_rand_double_range (random, -0.3, 0.3) / (1 + i * i * i);
  return cuv_lens_from_params (&params);
}

/* A lens is computed in floats, so far outside the input neither back end knows a position well.
 * That shows where the border repeats the picture. */
static double
get_rounding_error (const Case *self)
{
  double farthest = 0;

  for (int i = 0;
       self->params.border >= CUV_BORDER_REFLECT && i < self->dst.width * self->dst.height; i++) {
    const int x = i % self->dst.width, y = i / self->dst.width;
    CuvPoint at;

    if (cuv_lens_to_frame (
            &self->params.map.lens, cuv_matrix_apply (&self->params.map.matrix, x, y), &at))
      farthest = fmax (farthest, fmax (fabs (at.x), fabs (at.y)));
  }
  return 3 * FLT_EPSILON * farthest;
}

/* A tile's fit to the lens may be off by 0.003 pixels, which on noise is nearly a level of 8 bits.
 * At the rim of what a lens shows, a few samples may fall on the other side. */
static void
test_lens (void)
{
  for (int seed = 0; seed < 240; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.params.interpolation = seed % 7 < 4 ? seed % 7 : CUV_INTERPOLATION_LINEAR;
    self.params.map.matrix =
        random_map (random, seed % 4 ? 0.12 : 2 * G_PI, 0.25, 3, self.dst, self.src);
    self.params.map.lens = random_lens (random, self.src);
    warp_compare (&self, random, seed, fmax (1.0 / 256, get_rounding_error (&self)),
        0.002 + 2 * allow_for_ties (&self));
  }
}

/* Vibration of up to three periods in a frame, and a gentle bend. The rows move by up to 2% of the
 * height.
 */
static CuvMesh
random_mesh (GRand *random, CuvSize size)
{
  const double rate = g_rand_double_range (random, 0.1, 0.6);
  CuvMesh mesh = { 1.0f / (float) (size.width - 1), 1.0f / (float) (size.height - 1),
    0.02f * (float) size.height / G_MAXINT16, 8, 6, g_rand_boolean (random) };

  for (int i = 0; i < CUV_MESH_NODES; i++) {
    for (int axis = 0; axis < 2; axis++) {
      mesh.node[i][axis] = (gint16) (G_MAXINT16
          * (i < CUV_MESH_ROW_NODES ? sin (rate * i + axis)
                                    : g_rand_double_range (random, -0.3, 0.3)));
    }
  }
  return mesh;
}

/* A tile's fit to a mesh may be off by an eighth of a pixel, so the input is smooth, and its edge
 * is repeated. A mesh that was left out would show as up to 25 levels. */
static void
test_mesh (void)
{
  for (int seed = 0; seed < 100; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.src = (CuvSize){ 200 + self.src.width / 3, 230 + self.src.height / 3 };

    const CuvMesh mesh = random_mesh (random, self.src);

    self.params.interpolation = seed % 7 < 4 ? 1 + seed % 7 : CUV_INTERPOLATION_LINEAR;
    self.params.border = CUV_BORDER_REPLICATE;
    self.params.map.matrix =
        random_map (random, seed % 4 ? 0.12 : 2 * G_PI, 0.7, seed % 2 ? 1 : 2, self.dst, self.src);
    self.params.map.mesh.nodes = &mesh;
    if (seed % 3 == 0)
      self.params.map.lens = random_lens (random, self.src);
    warp_compare (&self, random, seed, 2.0 / 256, 0.002);
  }
}

/* A fisheye in a view of 360 degrees. Most tiles are border, some lie past the poles, and the map
 * jumps straight behind the lens. */
static void
test_sphere (void)
{
  for (int seed = 0; seed < 12; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);
    const double focal = g_rand_double_range (random, 40, 90), radius = 320 / (2 * G_PI),
                 yaw = seed;

    self.src = (CuvSize){ 200, 120 };
    self.dst = (CuvSize){ 320, 190 };
    self.params.border = CUV_BORDER_CONSTANT;
    self.params.interpolation = seed % 3 ? CUV_INTERPOLATION_AUTO : CUV_INTERPOLATION_LINEAR;
    self.params.map.matrix = CUV_MATRIX_IDENTITY;
    self.params.map.lens = cuv_lens_from_params (
        &(CuvLensParams){ CUV_LENS_FISHEYE, { { focal, 0, 100, 0, focal, 60, 0, 0, 1 } }, { 0 },
            { { cos (yaw), 0, sin (yaw), 0, 1, 0, -sin (yaw), 0, cos (yaw) } },
            { { radius, 0, 159.5, 0, radius, 94.5, 0, 0, 1 } }, CUV_VIEW_EQUIRECTANGULAR });
    warp_compare (&self, random, seed, 1.0 / 256, 0.001);
  }
}

/* A large input in a small quad, or in a wide view. Both get narrow or short tiles. */
static void
test_large_boxes (void)
{
  for (int seed = 0; seed < 36; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);
    const double focal = g_rand_double_range (random, 20, 60),
                 far = g_rand_double_range (random, 2, 30);
    const CuvQuad frame = cuv_quad_from_bounds ((CuvBounds){ -0.5, -0.5, 639.5, 359.5 });

    self.src = (CuvSize){ 640, 360 };
    self.dst = (CuvSize){ 101, 59 };
    self.params.interpolation = CUV_INTERPOLATION_AUTO;
    self.params.map.clips = seed % 3 == 1;
    self.params.map.clip =
        (CuvQuad){ { { 45 - far, 9 }, { 55 + far, 10 }, { 97, 57 }, { 2, 55 } } };
    MUST (cuv_map_from_quads (&self.params.map.matrix, &frame, &self.params.map.clip, &error));
    /* Lanes store triples together, which those of a narrow tile's last rows cannot. */
    if (seed % 4 == 0)
      self.to = GST_VIDEO_FORMAT_RGB;
    if (seed % 3 == 2) {
      self.params.map.matrix = CUV_MATRIX_IDENTITY;
      self.params.map.lens = cuv_lens_from_params (
          &(CuvLensParams){ CUV_LENS_FISHEYE, { { 170, 0, 320, 0, 170, 180, 0, 0, 1 } }, { 0 },
              CUV_MATRIX_IDENTITY, { { focal, 0, 50, 0, focal, 29, 0, 0, 1 } } });
    }
    warp_compare (&self, random, seed, seed % 3 == 2 ? 1.0 / 256 : 0, allow_for_ties (&self));
  }
}

static void
test_clip_and_floats (void)
{
  for (int seed = 0; seed < 240; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = random_case (random, seed);

    self.params.interpolation = seed % 7 < 4 ? seed % 7 : CUV_INTERPOLATION_LINEAR;
    self.params.map.clips = seed % 4 > 0;
    for (int i = 0; i < 4; i++) {
      const double inset = seed % 2 ? g_rand_double_range (random, 0, 0.3) : 0.25;

      self.params.map.clip.corner[i] =
          (CuvPoint){ self.dst.width * (i == 1 || i == 2 ? 1 - inset : inset),
            self.dst.height * (i >= 2 ? 0.9 : 0.1) };
    }
    self.params.store = (CuvStore){ seed % 3, { 1.0f / 256, 1.0f / 256, 1.0f / 256 }, { 1, 1, 1 } };
    if (self.params.store.type != CUV_STORE_LEVELS)
      self.to = GST_VIDEO_FORMAT_RGB;
    warp_compare (&self, random, seed, 0, allow_for_ties (&self));
  }
}

/* The second of two equal warps reuses the first one's launch, whose frames still exist. */
static void
test_launch_serves_other_frames (void)
{
  CuvDevice *device = cuv_stream_get_device (tested_stream);

  for (int seed = 0; seed < 150; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Case self = seed % 4 ? random_case (random, seed) : random_scaling (random, seed / 4);
    g_autoptr (CuvBlock) scratch = NULL;
    g_autoptr (GPtrArray) pictures = g_ptr_array_new_with_free_func ((GDestroyNotify) picture_free);
    g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func (g_free);
    const int alignment = seed % 7 ? CUV_ALIGNMENT : 4;
    g_autofree guint8 *input = NULL;
    g_autofree guint8 *noise = NULL;
    gsize size = 0;

    if (seed % 8 == 1)
      self.params.map.lens = random_lens (random, self.src);
    for (int turn = 0; turn < 2; turn++) {
      Picture *src = picture_new (device, self.from, self.src.width, self.src.height, alignment);
      Picture *dst = picture_new (device, self.to, self.dst.width, self.dst.height, alignment);

      size = dst->info.size;
      input = input ? input : random_bytes (random, src->info.size);
      noise = noise ? noise : random_bytes (random, MAX (size, src->info.size));
      block_write (src->block, tested_stream, input);
      block_write (dst->block, tested_stream, noise);
      MUST (cuv_warp (tested_stream, &dst->image, &src->image, &self.params, &scratch, &error));
      g_ptr_array_add (results, block_read (dst->block, tested_stream));
      block_write (src->block, tested_stream, noise);
      g_ptr_array_add (pictures, src);
      g_ptr_array_add (pictures, dst);
    }
    g_assert_cmpmem (results->pdata[0], size, results->pdata[1], size);
  }
}

int
main (int argc, char **argv)
{
  tested_stream = streams[sides_init_named (&argc, &argv)];
  g_test_add_func ("/warp/homography", test_homography);
  g_test_add_func ("/warp/area", test_area);
  g_test_add_func ("/warp/auto", test_auto);
  g_test_add_func ("/warp/resize", test_resize);
  g_test_add_func ("/warp/hdr", test_hdr);
  g_test_add_func ("/warp/tone-map", test_tone_map);
  g_test_add_func ("/warp/lens", test_lens);
  g_test_add_func ("/warp/mesh", test_mesh);
  g_test_add_func ("/warp/sphere", test_sphere);
  g_test_add_func ("/warp/large-boxes", test_large_boxes);
  g_test_add_func ("/warp/launch-serves-other-frames", test_launch_serves_other_frames);
  g_test_add_func ("/warp/clip-and-floats", test_clip_and_floats);
  return sides_run ();
}
