/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/sides.h"

#include <string.h>

#include "cuda/runtime/copy.h"
#include "tests/support/gpu.h"

CuvStream *streams[2];
static CuvDevice *devices[2];

static void
init_cpu (int *argc, char ***argv)
{
  devices[CPU] = cuv_device_open_cpu ();
  g_test_init (argc, argv, NULL);
  MUST (streams[CPU] = cuv_stream_new (devices[CPU], &error));
}

void
sides_init (int *argc, char ***argv)
{
  gpu_require ();
  MUST (devices[GPU] = cuv_device_open_cuda (0, &error));
  MUST (streams[GPU] = cuv_stream_new (devices[GPU], &error));
  init_cpu (argc, argv);
}

int
sides_init_named (int *argc, char ***argv)
{
  if (g_strcmp0 (g_getenv ("GST_CUDA_VISION_BACKEND"), "cpu") == 0) {
    init_cpu (argc, argv);
    return CPU;
  }
  sides_init (argc, argv);
  return GPU;
}

void
sides_close (void)
{
  for (int side = CPU; side <= GPU && streams[side]; side++) {
    cuv_stream_free (streams[side]);
    cuv_device_unref (devices[side]);
  }
}

int
sides_run (void)
{
  const int status = g_test_run ();

  sides_close ();
  return status;
}

CuvBlock *
side_new_block (int side, CuvMemoryKind kind, const void *bytes, gsize size)
{
  g_autofree guint8 *pattern = memset (g_malloc (size), 0x5a, size);
  CuvBlock *block;

  MUST (block = cuv_block_new (devices[side], kind, size, &error));
  if (kind == CUV_MEMORY_PINNED)
    memcpy (cuv_block_get_data (block), bytes ? bytes : pattern, size);
  else
    block_write (block, streams[side], bytes ? bytes : pattern);
  return block;
}

void *
side_download (int side, const void *data, gsize pitch, gsize row_bytes, int rows)
{
  const CuvPlaneCopy copy = { g_malloc_n (rows, row_bytes), data, row_bytes, pitch, row_bytes,
    rows };

  MUST (cuv_copy (streams[side], CUV_COPY_DOWNLOAD, &copy, 1, &error)
      && cuv_stream_wait (streams[side], &error));
  return copy.dst;
}

CuvPyramid *
side_new_pyramid (
    int side, const guint8 *pixels, const guint8 *mask, int width, int height, float aspect)
{
  const gsize size = (gsize) width * height;
  g_autoptr (CuvBlock) gray = side_new_block (side, CUV_MEMORY_DEVICE, pixels, size);
  g_autoptr (CuvBlock) keep = side_new_block (side, CUV_MEMORY_DEVICE, mask, size);
  const CuvImage image =
      cuv_image_from_gray8 ((CuvChannel){ cuv_block_get_data (gray), width, 1, width, height });
  CuvPyramid *pyramid = cuv_pyramid_new (streams[side]);

  MUST (cuv_pyramid_build (
            pyramid, &image, 8, mask ? cuv_block_get_data (keep) : NULL, aspect, &error)
      && cuv_stream_wait (streams[side], &error));
  return pyramid;
}
