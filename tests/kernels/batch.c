/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The batch kernels against single warps on the CPU back end, on seeded mixes of jobs. */
#include <math.h>
#include <string.h>

#include "cuda/geometry/lens.h"
#include "cuda/placement/crops.h"
#include "cuda/render/warp/warp.h"
#include "tests/kernels/pair.h"

#define MAX_SLOTS 6

/* Where a sample lies on an edge or between two nearest pixels, the last bit of its position
 * decides. */
#define MAX_SHARE_THAT_DIFFERS 0.002

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GRAY8,
  GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_NV21,
  GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_RGBP };

static const CuvInterpolation filters[] = { CUV_INTERPOLATION_AUTO, CUV_INTERPOLATION_AUTO,
  CUV_INTERPOLATION_LINEAR, CUV_INTERPOLATION_LINEAR, CUV_INTERPOLATION_AREA,
  CUV_INTERPOLATION_CUBIC };

/* Floats lie between 1 and 2, so that halves are simple to read. */
static CuvTensor
random_tensor (GRand *random)
{
  const CuvTensorChannels channels = g_rand_int_range (random, 0, 3);
  const CuvStoreType dtype = g_rand_int_range (random, 0, 3);
  const CuvTensorLayout layout = g_rand_boolean (random);
  const int width = g_rand_int_range (random, 30, g_rand_boolean (random) ? 100 : 300);
  const int height = g_rand_int_range (random, 20, 70);
  const double std = dtype == CUV_STORE_LEVELS ? 1 : 256.0 / 255;
  const double mean = dtype == CUV_STORE_LEVELS ? 0 : -std;

  return (CuvTensor){ { dtype, layout, channels, { mean, mean, mean }, { std, std, std } },
    { width, height }, MAX_SLOTS };
}

static Pair
random_frame (GRand *random)
{
  const GstVideoFormat format = PICK (random, formats);
  const int width = g_rand_int_range (random, 2, g_rand_int_range (random, 0, 8) ? 700 : 9);

  return pair_new (random, format, width, g_rand_int_range (random, 2, 400));
}

static CuvLens
make_fisheye (const CuvImage *image)
{
  const double focal = 0.6 * MAX (image->width, image->height);
  const CuvMatrix camera = { { focal, 0, image->width / 2.0, 0, focal, image->height / 2.0, 0, 0,
      1 } };

  return cuv_lens_from_params (
      &(CuvLensParams){ CUV_LENS_FISHEYE, camera, { -0.04, 0.02 }, CUV_MATRIX_IDENTITY, camera });
}

static CuvWarpParams
random_params (GRand *random, const CuvImage *image)
{
  CuvWarpParams params = { .interpolation = PICK (random, filters), .border_argb = 0xff204080 };
  const int border = g_rand_int_range (random, -2, 4);

  params.border = MAX (border, 0);
  if (g_rand_int_range (random, 0, 4) == 0)
    params.map.lens = make_fisheye (image);
  return params;
}

/* Half of these only scale. */
static CuvMatrix
random_matrix (GRand *random, const CuvImage *image, CuvSize size)
{
  const gboolean turns = g_rand_boolean (random);
  const double angle = turns ? g_rand_double_range (random, 0, 2 * G_PI) : 0;
  const double scale = exp2 (g_rand_double_range (random, -1, 3));
  const double a = scale * cos (angle), b = scale * sin (angle);
  const double x = size.width / 2.0, y = size.height / 2.0;

  return (CuvMatrix){ { a, -b, image->width / 2.1 - a * x + b * y, b, a,
      image->height / 2.1 - b * x - a * y, turns ? g_rand_double_range (random, 0, 0.002) : 0, 0,
      1 } };
}

static double
read_level (const guint8 *values, gsize index, CuvStoreType type)
{
  if (type == CUV_STORE_FLOAT32)
    return (GST_READ_FLOAT_LE (values + 4 * index) - 1) * 256.0;
  return type == CUV_STORE_FLOAT16 ? (GST_READ_UINT16_LE (values + 2 * index) - 0x3c00) / 4.0
                                   : values[index];
}

/* Checks one slot of what a batcher wrote. */
static void
assert_slot_is_warp (CuvTensor tensor, const guint8 *found, const Pair *frame, CuvWarpParams params)
{
  const gsize bytes = cuv_tensor_get_slot_bytes (&tensor);
  const CuvStoreType type = tensor.format.dtype;
  const gsize count = bytes >> type;
  g_autofree guint8 *expected = tensor.data = g_malloc (bytes);
  const CuvImage image = cuv_tensor_get_image (&tensor, &params.store);
  g_autoptr (CuvBlock) scratch = NULL;
  gsize wrong = 0;

  g_assert_nonnull (frame->on[CPU]);
  MUST (cuv_warp (streams[CPU], &image, &frame->on[CPU]->image, &params, &scratch, &error));
  for (gsize i = 0; i < count; i++)
    wrong += !(fabs (read_level (found, i, type) - read_level (expected, i, type)) <= 1);
  g_test_message ("%s %dx%d, filter %d, border %d, lens %d: %" G_GSIZE_FORMAT " differ",
      GST_VIDEO_INFO_NAME (&frame->on[CPU]->info), frame->on[CPU]->image.width,
      frame->on[CPU]->image.height, params.interpolation, params.border,
      cuv_map_get_kind (&params.map), wrong);
  g_assert_cmpfloat ((double) wrong / (double) count, <=, MAX_SHARE_THAT_DIFFERS);
}

static CuvBlock *
give_memory (CuvTensor *tensor)
{
  CuvBlock *block =
      side_new_block (GPU, CUV_MEMORY_DEVICE, NULL, MAX_SLOTS * cuv_tensor_get_slot_bytes (tensor));

  tensor->data = cuv_block_get_data (block);
  return block;
}

static void
test_frames (void)
{
  g_autoptr (CuvBatcher) batcher = cuv_batcher_new (streams[GPU]);

  for (int seed = 0; seed < (g_test_slow () ? 400 : 24); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    CuvTensor tensor = random_tensor (random);
    g_autoptr (CuvBlock) block = give_memory (&tensor);
    const int count = g_rand_int_range (random, 1, MAX_SLOTS + 1);
    CuvWarpJob jobs[MAX_SLOTS];
    Pair frames[MAX_SLOTS] = { 0 };

    g_test_message ("seed %d", seed);
    for (int i = 0; i < count; i++) {
      frames[i] = random_frame (random);
      jobs[i].image = frames[i].on[GPU]->image;
      jobs[i].params = random_params (random, &jobs[i].image);
      jobs[i].params.map.matrix = random_matrix (random, &jobs[i].image, tensor.size);
    }

    /* The second launch uses the first one's plans. */
    for (int launch = 0; launch <= seed % 2; launch++)
      MUST (cuv_batcher_warp (batcher, &tensor, jobs, count, &error));

    g_autofree guint8 *found = block_read (block, streams[GPU]);
    const CuvWarpParams nothing = { { CUV_MATRIX_NOTHING }, .border_argb = 0xff204080 };

    for (int i = 0; i < MAX_SLOTS; i++) {
      assert_slot_is_warp (tensor, found + i * cuv_tensor_get_slot_bytes (&tensor),
          &frames[i < count ? i : 0], i < count ? jobs[i].params : nothing);
    }
    for (int i = 0; i < count; i++)
      pair_clear (&frames[i]);
  }
}

/* The crops are well inside the frame, and the elements' tests have those at its edge. */
static void
test_crops (void)
{
  g_autoptr (CuvBatcher) batcher = cuv_batcher_new (streams[GPU]);

  for (int seed = 0; seed < (g_test_slow () ? 200 : 12); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    CuvTensor tensor = random_tensor (random);
    g_autoptr (CuvBlock) block = give_memory (&tensor);
    g_auto (Pair) frame = pair_new (random, PICK (random, formats), 900, 900);
    CuvWarpJob job = { frame.on[GPU]->image, random_params (random, &frame.on[GPU]->image) };
    const CuvCropping cropping = { { 900, 900 }, tensor.size, 1, seed % 3, 0, { 0, 1, 2, 3 } };
    CuvCropQuad quads[MAX_SLOTS];
    CuvMap maps[MAX_SLOTS];

    g_test_message ("seed %d", seed);
    for (int i = 0; i < MAX_SLOTS; i++) {
      const double angle = i % 2 ? g_rand_double_range (random, 0, 2 * G_PI) : G_PI / 4;
      const double radius = g_rand_double_range (random, 5, 400);

      quads[i].is_aligned = FALSE;
      for (int k = 0; k < 4; k++) {
        quads[i].x[k] = (float) (450 - radius * cos (angle + k * G_PI / 2));
        quads[i].y[k] = (float) (450 - radius * sin (angle + k * G_PI / 2));
      }
    }
    MUST (cuv_crop (batcher, &tensor, &job, &cropping, quads, MAX_SLOTS, maps, &error));

    g_autofree guint8 *found = block_read (block, streams[GPU]);

    /* A placement keeps the border out of a crop that is inside the frame. */
    if (job.params.border == CUV_BORDER_CONSTANT)
      job.params.border = CUV_BORDER_REPLICATE;
    for (int i = 0; i < MAX_SLOTS; i++) {
      job.params.map = maps[i];
      assert_slot_is_warp (
          tensor, found + i * cuv_tensor_get_slot_bytes (&tensor), &frame, job.params);
    }
  }
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/batch/frames", test_frames);
  g_test_add_func ("/batch/crops", test_crops);
  return sides_run ();
}
