/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps of the images that come from tensors: floats, 16-bit RGB, and planar RGBA. Both back ends
 * are compared with a reference in doubles, and with each other, on seeded random input. */
#include <math.h>
#include <string.h>

#include "cuda/common/sample.h"
#include "cuda/geometry/geometry.h"
#include "cuda/geometry/lens.h"
#include "cuda/render/batch/batch.h"
#include "cuda/render/warp/warp.h"
#include "tests/kernels/sides.h"

#define FILL 0x5a
#define BORDER_ARGB 0xc0204080
#define N_FILTERS (CUV_INTERPOLATION_AUTO + 1)

/* Random floats lie within this distance of 0. */
#define FLOAT_RANGE 1e4

/* Very near a tie, the choice of a neighbour or of a number of boxes may go either way. */
#define MAX_SHARE_THAT_DIFFERS 0.004

typedef enum { FLOAT32, FLOAT16, UINT16, UINT8 } Type;

/* An image in host memory. */
typedef struct {
  Type type;
  CuvImage image;
  guint8 *bytes;
  gsize size;
} Frame;

static void
frame_clear (Frame *self)
{
  g_free (self->bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Frame, frame_clear)

static int
get_bytes (Type type)
{
  return type == FLOAT32 ? 4 : type == UINT8 ? 1 : 2;
}

static Frame
frame_new (GRand *random, Type type, int channels, CuvSize size)
{
  const gboolean is_planar = g_rand_boolean (random);
  const int bytes = get_bytes (type), step = is_planar ? bytes : bytes * channels;
  const int pitch =
      g_rand_boolean (random) ? GST_ROUND_UP_16 (step * size.width) : step * size.width;
  const gsize plane = (gsize) pitch * size.height;
  Frame self = { type,
    { size.width, size.height, channels == 1 ? CUV_MODEL_GRAY : CUV_MODEL_RGB, channels,
        .has_alpha = channels == 4, .full_range = true, .depth = type == UINT16 ? 16 : 8,
        .float_bytes = type <= FLOAT16 ? bytes : 0 },
    .size = is_planar ? plane * channels : plane };

  self.bytes = memset (g_malloc (self.size), FILL, self.size);
  for (int c = 0; c < channels; c++) {
    self.image.channel[c] = (CuvChannel){ self.bytes + c * (is_planar ? plane : (gsize) bytes),
      pitch, step, size.width, size.height };
  }
  return self;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared. */
#define FOR_EACH_SAMPLE(frame, c, x, y)               \
  for (int c = 0; c < (frame)->image.n_channels; c++) \
    for (int y = 0; y < (frame)->image.height; y++)   \
      for (int x = 0; x < (frame)->image.width; x++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Integers are scaled to lie between 0 and 1. */
static double
get (const Frame *self, int c, int x, int y)
{
  const guint8 *at = cuv_sample_address (&self->image.channel[c], x, y);

  return self->image.float_bytes
      ? cuv_float_load (self->image.float_bytes, at)
      : cuv_sample_load (&self->image, at) / ((1 << self->image.depth) - 1.0);
}

static void
set (Frame *self, int c, int x, int y, double value)
{
  guint8 *at = cuv_sample_address (&self->image.channel[c], x, y);

  if (self->image.float_bytes)
    cuv_float_store (self->image.float_bytes, at, (float) value);
  else
    cuv_sample_store (&self->image, at, (int) (value * ((1 << self->image.depth) - 1)));
}

static double
get_range (const Frame *self, int c)
{
  return self->image.float_bytes && c != CUV_ALPHA ? FLOAT_RANGE : 1;
}

static CuvSize
random_size (GRand *random, int largest)
{
  const int width = g_rand_int_range (random, 1, g_rand_int_range (random, 0, 8) ? largest : 3);

  return (CuvSize){ width,
    g_rand_int_range (random, 1, g_rand_int_range (random, 0, 8) ? largest : 3) };
}

/* Alpha is at least a half, since a colour that is divided by it shows magnified errors. */
static Frame
random_frame (GRand *random, Type type, int largest)
{
  static const int counts[] = { 1, 3, 3, 4, 4 };
  const int channels = PICK (random, counts);
  Frame self = frame_new (random, type, channels, random_size (random, largest));

  FOR_EACH_SAMPLE (&self, c, x, y) {
    const double least = c == CUV_ALPHA ? 0.5 : type <= FLOAT16 ? -FLOAT_RANGE : 0;

    set (&self, c, x, y, g_rand_double_range (random, least, get_range (&self, c)));
  }
  return self;
}

static CuvSize
get_size (const Frame *self)
{
  return (CuvSize){ self->image.width, self->image.height };
}

static CuvBlock *
upload (int side, const Frame *self, CuvImage *image)
{
  CuvBlock *block = side_new_block (side, CUV_MEMORY_DEVICE, self->bytes, self->size);

  *image = self->image;
  for (int c = 0; c < image->n_channels; c++)
    image->channel[c].data = cuv_block_get_data (block) + (image->channel[c].data - self->bytes);
  return block;
}

static void
download (int side, CuvBlock *block, Frame *self)
{
  g_autofree guint8 *bytes = block_read (block, streams[side]);

  memcpy (self->bytes, bytes, self->size);
}

/* Also checks that the padding is untouched. */
static void
warp (int side, Frame *dst, const Frame *src, const CuvWarpParams *params)
{
  CuvImage from, to;
  g_autoptr (CuvBlock) input = upload (side, src, &from);
  g_autoptr (CuvBlock) output = upload (side, dst, &to);
  g_autoptr (CuvBlock) scratch = NULL;

  MUST (cuv_warp (streams[side], &to, &from, params, &scratch, &error));
  download (side, output, dst);

  const gsize pitch = to.channel[0].pitch, used = (gsize) to.width * to.channel[0].step;

  for (gsize i = 0; i < dst->size; i++)
    g_assert_true (i % pitch < used || dst->bytes[i] == FILL);
}

/* A rotation and a scaling about the centres, with some perspective. */
static CuvMatrix
random_matrix (GRand *random, double largest_shrink, CuvSize dst, CuvSize src)
{
  const double angle = g_rand_double_range (random, 0, 2 * G_PI);
  const double scale = exp2 (g_rand_double_range (random, -1, log2 (largest_shrink)));
  const double a = scale * cos (angle), b = scale * sin (angle);
  const double x = dst.width / 2.0, y = dst.height / 2.0;

  return (CuvMatrix){ { a, -b, src.width / 2.1 - a * x + b * y, b, a,
      src.height / 2.1 - b * x - a * y, g_rand_double_range (random, 0, 0.002), 0, 1 } };
}

static CuvWarpParams
random_params (GRand *random, CuvSize dst, CuvSize src)
{
  const double focal = 0.6 * MAX (src.width, src.height);
  const CuvMatrix camera = { { focal, 0, src.width / 2.0, 0, focal, src.height / 2.0, 0, 0, 1 } };
  CuvWarpParams params = { .interpolation = g_rand_int_range (random, 0, N_FILTERS),
    .border_argb = BORDER_ARGB };

  params.border = g_rand_int_range (random, 0, CUV_BORDER_WRAP + 1);
  params.map.matrix = random_matrix (random, g_rand_int_range (random, 0, 4) ? 4 : 40, dst, src);
  params.map.clips = g_rand_int_range (random, 0, 4) == 0;
  params.map.clip =
      cuv_quad_from_bounds ((CuvBounds){ -0.5, 0.3 * dst.height, dst.width, 0.7 * dst.height });
  if (g_rand_int_range (random, 0, 4) == 0) {
    params.map.lens = cuv_lens_from_params (
        &(CuvLensParams){ CUV_LENS_FISHEYE, camera, { -0.04, 0.02 }, CUV_MATRIX_IDENTITY, camera });
  } else if (g_rand_int_range (random, 0, 4) == 0) {
    params.map.matrix = cuv_matrix_stretch (dst, (CuvRect){ 0, 0, src.width, src.height });
    params.border = CUV_BORDER_REPLICATE;
  }
  return params;
}

static double
get_or_border (const Frame *src, CuvBorder border, int c, int x, int y)
{
  static const int shifts[] = { 16, 8, 0, 24 };
  const int u = CLAMP (x, 0, src->image.width - 1), v = CLAMP (y, 0, src->image.height - 1);

  return border == CUV_BORDER_REPLICATE || (u == x && v == y)
      ? get (src, c, u, v)
      : (BORDER_ARGB >> shifts[c] & 0xff) / 255.0;
}

static double
sample_bilinearly (const Frame *src, const CuvWarpParams *params, int c, int x, int y)
{
  const double *m = params->map.matrix.m, w = m[6] * x + m[7] * y + m[8];
  const double u = (m[0] * x + m[1] * y + m[2]) / w, v = (m[3] * x + m[4] * y + m[5]) / w;
  double sum = 0, total = 0;

  for (int tap = 0; tap < 4; tap++) {
    const int i = (int) floor (u) + tap % 2, j = (int) floor (v) + tap / 2;
    double weight = (1 - fabs (u - i)) * (1 - fabs (v - j));

    if (src->image.has_alpha && c != CUV_ALPHA)
      weight *= get_or_border (src, params->border, CUV_ALPHA, i, j);
    sum += weight * get_or_border (src, params->border, c, i, j);
    total += weight;
  }
  return sum / total;
}

static void
test_bilinear (void)
{
  for (int seed = 0; seed < 80; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const Type type = seed % 4 == 3 ? FLOAT16 : FLOAT32;
    g_auto (Frame) src = random_frame (random, type, 80);
    g_auto (Frame) dst = frame_new (random, type, src.image.n_channels, random_size (random, 80));
    const CuvWarpParams params = { { random_matrix (random, 3, get_size (&dst), get_size (&src)) },
      CUV_INTERPOLATION_LINEAR, src.image.n_channels == 1 ? CUV_BORDER_REPLICATE : seed / 4 % 2,
      BORDER_ARGB };
    const double tolerance = type == FLOAT16 ? 5e-4 : src.image.has_alpha ? 2e-5 : 1e-6;

    for (int side = CPU; side <= GPU; side++) {
      warp (side, &dst, &src, &params);
      FOR_EACH_SAMPLE (&dst, c, x, y) {
        g_assert_cmpfloat_with_epsilon (get (&dst, c, x, y),
            sample_bilinearly (&src, &params, c, x, y), tolerance * get_range (&src, c));
      }
    }
  }
}

static void
test_identity_is_exact (void)
{
  static const double specials[] = { NAN, INFINITY, -INFINITY, 1e-6, 0 };

  for (int seed = 0; seed < 40; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Frame) src = random_frame (random, seed % 2, 40);
    g_auto (Frame) dst = frame_new (random, src.type, src.image.n_channels, get_size (&src));

    FOR_EACH_SAMPLE (&src, c, x, y) {
      if (g_rand_int_range (random, 0, 9) == 0)
        set (&src, c, x, y, PICK (random, specials));
    }
    for (int side = CPU; side <= GPU; side++) {
      warp (side, &dst, &src, &(CuvWarpParams){ { CUV_MATRIX_IDENTITY }, seed % N_FILTERS });
      FOR_EACH_SAMPLE (&src, c, x, y) {
        const double found = get (&dst, c, x, y), expected = get (&src, c, x, y);

        g_assert_true (isnan (expected) ? isnan (found) : found == expected);
      }
    }
  }
}

/* A shift of half a pixel gives no weight to other rows, nor to the border's taps. */
static void
test_nan_stays_local (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_auto (Frame) src = frame_new (random, FLOAT32, 3, (CuvSize){ 9, 9 });
  g_auto (Frame) dst = frame_new (random, FLOAT32, 3, (CuvSize){ 20, 20 });

  set (&src, 1, 0, 4, NAN);
  for (int i = 0; i < 4; i++) {
    warp (i % 2, &dst, &src,
        &(CuvWarpParams){ { { { 1, 0, -0.5, 0, 1, 0, 0, 0, 1 } } },
            i / 2 ? CUV_INTERPOLATION_AREA : CUV_INTERPOLATION_LINEAR });
    FOR_EACH_SAMPLE (&dst, c, x, y)
      g_assert_cmpint (!!isnan (get (&dst, c, x, y)), ==, c == 1 && x < 2 && y == 4);
  }
}

static void
test_reduced_copies (void)
{
  const CuvWarpParams params = { { { { 70, 9, 40, -9, 70, 40, 0, 0, 1 } } }, CUV_INTERPOLATION_AREA,
    CUV_BORDER_REFLECT };

  for (int seed = 0; seed < 4; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Frame) src = frame_new (random, seed / 2, 3, (CuvSize){ 256, 192 });
    g_auto (Frame) dst = frame_new (random, FLOAT32, 3, (CuvSize){ 4, 3 });

    FOR_EACH_SAMPLE (&src, c, x, y)
      set (&src, c, x, y, (x + y) % 2 ? -300.0 * c : -0.5);
    warp (seed % 2, &dst, &src, &params);
    FOR_EACH_SAMPLE (&dst, c, x, y)
      g_assert_cmpfloat_with_epsilon (get (&dst, c, x, y), (-300.0 * c - 0.5) / 2, 1e-2);
  }
}

/* `tolerance` is a share of the input's range. */
static void
assert_alike (const Frame *a, const Frame *b, const Frame *src, double tolerance)
{
  int wrong = 0, total = 0;

  FOR_EACH_SAMPLE (a, c, x, y) {
    const double range = a->image.float_bytes ? get_range (src, c) : 1;

    wrong += !(fabs (get (a, c, x, y) - get (b, c, x, y)) <= tolerance * range);
    total++;
  }
  g_assert_cmpfloat (wrong, <=, MAX (MAX_SHARE_THAT_DIFFERS * total, a->image.n_channels));
}

static double
get_tolerance (const Frame *a, const Frame *b)
{
  return a->type == UINT8 || b->type == UINT8 ? 1.01 / 255 : 1e-3;
}

static void
test_back_ends (void)
{
  for (int seed = 0; seed < (g_test_slow () ? 4000 : 400); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const Type type = seed % 4;
    g_auto (Frame) src = random_frame (random, type, 150);
    const Type to = seed % 5 ? type : type ^ 1;
    const int channels = seed % 7 ? src.image.n_channels : 3;
    const CuvSize size = random_size (random, 70);
    g_auto (Frame) cpu = frame_new (random, to, channels, size);
    g_auto (Frame) gpu = frame_new (random, to, channels, size);
    const CuvWarpParams params = random_params (random, size, get_size (&src));

    g_test_message ("seed %d", seed);
    warp (CPU, &cpu, &src, &params);
    warp (GPU, &gpu, &src, &params);
    assert_alike (&cpu, &gpu, &src, get_tolerance (&src, &cpu));
  }
}

/* Describes the one slot of an RGB tensor, and gives it host memory. */
static Frame
frame_from_tensor (CuvTensor tensor)
{
  static const Type types[] = { UINT8, FLOAT16, FLOAT32 };
  Frame self = { types[tensor.format.dtype], .size = cuv_tensor_get_slot_bytes (&tensor) };
  CuvStore store;

  tensor.data = self.bytes = g_malloc0 (self.size);
  self.image = cuv_tensor_get_image (&tensor, &store);
  self.image.float_bytes = self.type == UINT8 ? 0 : get_bytes (self.type);
  return self;
}

/* Uses the batcher, or else a single warp. */
static Frame
warp_to_tensor (
    int side, gboolean batches, CuvTensor tensor, const Frame *src, CuvWarpParams params)
{
  Frame result = frame_from_tensor (tensor);
  CuvWarpJob job = { .params = params };
  g_autoptr (CuvBlock) input = upload (side, src, &job.image);
  g_autoptr (CuvBlock) output = side_new_block (side, CUV_MEMORY_DEVICE, NULL, result.size);
  g_autoptr (CuvBlock) scratch = NULL;
  g_autoptr (CuvBatcher) batcher = cuv_batcher_new (streams[side]);

  tensor.data = cuv_block_get_data (output);

  const CuvImage image = cuv_tensor_get_image (&tensor, &params.store);

  MUST (batches ? cuv_batcher_warp (batcher, &tensor, &job, 1, &error)
                : cuv_warp (streams[side], &image, &job.image, &params, &scratch, &error));
  download (side, output, &result);
  return result;
}

static void
test_tensor_values (void)
{
  for (int seed = 0; seed < 24; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const CuvTensor tensor = { { seed % 3, g_rand_boolean (random), CUV_TENSOR_RGB,
                                   { 0.4, 0.5, 0.6 }, { 0.2, 0.3, 0.4 } },
      { 37, 5 }, 1 };
    g_auto (Frame) src = frame_new (random, seed / 12, 3, tensor.size);

    FOR_EACH_SAMPLE (&src, c, x, y)
      set (&src, c, x, y, g_rand_double_range (random, -1, 2));

    g_auto (Frame) found = warp_to_tensor (seed / 3 % 2, seed / 6 % 2, tensor, &src,
        (CuvWarpParams){ { CUV_MATRIX_IDENTITY }, CUV_INTERPOLATION_AUTO });

    FOR_EACH_SAMPLE (&src, c, x, y) {
      const double value = get (&src, c, x, y);

      if (found.type == UINT8)
        g_assert_cmpfloat_with_epsilon (get (&found, c, x, y), CLAMP (value, 0, 1), 0.501 / 255);
      else
        g_assert_cmpfloat_with_epsilon (get (&found, c, x, y),
            (value - tensor.format.mean[c]) / tensor.format.std[c],
            found.type == FLOAT16 ? 4e-3 : 1e-5);
    }
  }
}

static void
test_batcher (void)
{
  for (int seed = 0; seed < (g_test_slow () ? 2000 : 200); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Frame) src = random_frame (random, seed % 4, 150);
    const CuvStoreType dtype = src.image.float_bytes ? 1 + seed % 3 % 2 : seed % 3;
    const CuvTensor tensor = { { dtype, seed / 4 % 2, seed % 5 % 3, { 0 }, { 1, 1, 1 } },
      random_size (random, 70), 1 };
    const CuvWarpParams params = random_params (random, tensor.size, get_size (&src));
    g_auto (Frame) cpu = warp_to_tensor (CPU, FALSE, tensor, &src, params);
    g_auto (Frame) gpu = warp_to_tensor (GPU, TRUE, tensor, &src, params);

    g_test_message ("seed %d", seed);
    assert_alike (&cpu, &gpu, &src, 1.01 / 255);
  }
}

/* A crop shares the frame's plan, which must not be made exact as if for an identity. */
static void
test_crop (void)
{
  const CuvCropQuad quad = { { 1, 9, 9, 1 }, { 2, 2, 10, 10 } };

  for (int side = CPU; side <= GPU; side++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (side);
    g_auto (Frame) src = frame_new (random, FLOAT32, 1, (CuvSize){ 16, 16 });
    CuvTensor tensor = {
      { CUV_STORE_FLOAT32, CUV_TENSOR_NCHW, CUV_TENSOR_GRAY, { 0 }, { 1, 1, 1 } }, { 32, 32 }, 1
    };
    const CuvCropping cropping = { { 16, 16 }, tensor.size, 1, 0, 0, { 0, 1, 2, 3 } };
    g_auto (Frame) found = frame_from_tensor (tensor);

    FOR_EACH_SAMPLE (&src, c, x, y)
      set (&src, c, x, y, -8.0 * x);

    CuvWarpJob job = { .params.interpolation = CUV_INTERPOLATION_AUTO };
    g_autoptr (CuvBlock) input = upload (side, &src, &job.image);
    g_autoptr (CuvBlock) output = side_new_block (side, CUV_MEMORY_DEVICE, NULL, found.size);
    g_autoptr (CuvBatcher) batcher = cuv_batcher_new (streams[side]);

    tensor.data = cuv_block_get_data (output);
    MUST (cuv_batcher_crop (batcher, &tensor, &job, &cropping, &quad, 1, &error));
    download (side, output, &found);
    FOR_EACH_SAMPLE (&found, c, x, y)
      g_assert_cmpfloat_with_epsilon (
          get (&found, c, x, y) - get (&found, c, 0, 0), -2.0 * x, 1e-3);
  }
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/floats/bilinear", test_bilinear);
  g_test_add_func ("/floats/identity-is-exact", test_identity_is_exact);
  g_test_add_func ("/floats/nan-stays-local", test_nan_stays_local);
  g_test_add_func ("/floats/reduced-copies", test_reduced_copies);
  g_test_add_func ("/floats/tensor-values", test_tensor_values);
  g_test_add_func ("/floats/crop", test_crop);
  g_test_add_func ("/floats/back-ends", test_back_ends);
  g_test_add_func ("/floats/batcher", test_batcher);
  return sides_run ();
}
