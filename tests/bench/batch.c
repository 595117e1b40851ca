/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many cameras and many crops into one tensor, and boxes through a lens. */
#include <math.h>

#include "cuda/placement/crops.h"
#include "tests/bench/bench.h"

#define HD ((CuvSize){ 1920, 1080 })
#define N_CAMERAS 32
#define NET_SIDE 640
#define CROP_SIDE 112
#define MAX_CROPS 256
#define N_BOXES 50

/* The tensors that are written in turn, so that the cache cannot help. */
#define N_TENSORS 3

typedef struct {
  const char *name;
  CuvInterpolation interpolation;
  CuvStoreType dtype;
  int n_crops; /* 0 for whole frames */
} Case;

static const Case cases[] = {
  { "batch/linear/NV12-float16/32x1080p", CUV_INTERPOLATION_LINEAR, CUV_STORE_FLOAT16 },
  { "batch/linear/NV12-float32/32x1080p", CUV_INTERPOLATION_LINEAR, CUV_STORE_FLOAT32 },
  { "batch/auto/NV12-float32/32x1080p", CUV_INTERPOLATION_AUTO, CUV_STORE_FLOAT32 },
  { "crops/linear/NV12-float16/100", CUV_INTERPOLATION_LINEAR, CUV_STORE_FLOAT16, 100 },
  { "crops/linear/NV12-float32/256", CUV_INTERPOLATION_LINEAR, CUV_STORE_FLOAT32, MAX_CROPS },
  { "crops/auto/NV12-float16/100", CUV_INTERPOLATION_AUTO, CUV_STORE_FLOAT16, 100 },
};

typedef struct {
  const Case *of;
  GPtrArray *frames;
  CuvBatcher *batcher;
  CuvTensor tensor; /* the first of N_TENSORS */
  CuvCropping cropping;
  CuvCropQuad quads[MAX_CROPS]; /* a whole frame's is the first */
} Batches;

/* Squares that are rotated by up to 0.3 rad and shrunk by 1 to 2.2. */
static void
place_crops (Batches *self)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (CuvCropQuad *quad = self->quads; quad < self->quads + MAX_CROPS; quad++) {
    const double radius = g_rand_double_range (random, 1, 2.2) * CROP_SIDE / G_SQRT2;
    const double angle = G_PI / 4 + g_rand_double_range (random, -0.3, 0.3);
    const double x = g_rand_double_range (random, radius, HD.width - radius);
    const double y = g_rand_double_range (random, radius, HD.height - radius);

    for (int i = 0; i < 4; i++) {
      quad->x[i] = (float) (x - radius * cos (angle + i * G_PI / 2));
      quad->y[i] = (float) (y - radius * sin (angle + i * G_PI / 2));
    }
  }
}

static void
run_batch (Bench *bench, int index, gpointer data)
{
  const Batches *self = data;
  CuvWarpJob jobs[N_CAMERAS];
  CuvTensor tensor = self->tensor;

  /* As the element does when it only scales. */
  const CuvWarpParams params = { cuv_crop_get_map (&self->cropping, self->quads),
    self->of->interpolation, self->of->n_crops ? CUV_BORDER_CONSTANT : CUV_BORDER_REPLICATE,
    0xff000000 };

  tensor.data += index % N_TENSORS * cuv_tensor_get_slot_bytes (&tensor) * tensor.n_slots;
  for (int i = 0; i < N_CAMERAS; i++)
    jobs[i] = (CuvWarpJob){ pool_pick (self->frames, index * N_CAMERAS + i)->image, params };
  if (self->of->n_crops) {
    jobs->image = pool_pick (self->frames, index)->image;
    MUST (cuv_batcher_crop (
        self->batcher, &tensor, jobs, &self->cropping, self->quads, tensor.n_slots, &error));
  } else {
    MUST (cuv_batcher_warp (self->batcher, &tensor, jobs, N_CAMERAS, &error));
  }
}

static double
time_batch_with_npp (Bench *bench, const Batches *self)
{
  g_autoptr (GPtrArray) frames = pool_new (bench, GST_VIDEO_FORMAT_RGB, HD, TRUE);
  const Picture *sources[MAX_CROPS];
  CuvMatrix maps[MAX_CROPS];

  for (int i = 0; i < self->tensor.n_slots; i++) {
    sources[i] = pool_pick (frames, self->of->n_crops ? 0 : i);
    maps[i] = cuv_crop_get_map (&self->cropping, &self->quads[self->of->n_crops ? i : 0]).matrix;
  }
  return npp_time_batch (bench, &self->tensor, sources, maps);
}

static void
bench_kernel (Bench *bench, const Case *of)
{
  const int side = of->n_crops ? CROP_SIDE : NET_SIDE;
  g_autoptr (GPtrArray) frames = pool_new (bench, GST_VIDEO_FORMAT_NV12, HD, TRUE);
  g_autoptr (CuvBlock) tensors = NULL;
  g_autoptr (CuvBatcher) batcher = cuv_batcher_new (bench->stream);
  Batches self = { of, frames, batcher,
    { { of->dtype, .std = { 1, 1, 1 } }, { side, side }, of->n_crops ? of->n_crops : N_CAMERAS },
    { HD, { side, side }, 1, of->n_crops ? CUV_FIT_STRETCH : CUV_FIT_CONTAIN, 0, { 0, 1, 2, 3 } } };

  MUST (tensors = cuv_block_new (bench->device, CUV_MEMORY_DEVICE,
            cuv_tensor_get_slot_bytes (&self.tensor) * self.tensor.n_slots * N_TENSORS, &error));
  self.tensor.data = cuv_block_get_data (tensors);
  if (of->n_crops)
    place_crops (&self);
  else
    *self.quads = cuv_crop_quad_from_box (&self.cropping, (CuvBounds){ 0, 0, HD.width, HD.height });

  const double us = time_on_device (bench, run_batch, &self);

  report_add (of->name,
      (Figures){ us, bench->has_npp ? time_batch_with_npp (bench, &self) : 0, "NPP" },
      "NPP warps RGB to bytes, linearly");
}

static void
bench_element (Bench *bench, const char *name)
{
  const Span span = { .warm_up = 100, .frames = 2000 };
  g_autoptr (GString) line = g_string_new ("cudabatchtensor name=b width=640 height=640 "
                                           "fit=contain dtype=float16 interpolation=linear "
                                           "! fakesink sync=false enable-last-sample=false ");
  double us;

  for (int i = 0; i < N_CAMERAS; i++) {
    append_still_camera (line, span.warm_up + span.frames);
    g_string_append (line, "! b. ");
  }
  MUST (time_pipeline (bench, parse_pipeline (bench, "%s", line->str), "b", span, &us, &error));
  report_add (name, (Figures){ .us = us }, "to 640x640, float16");
}

/* They are spread over the frame, so some lie in the view, some across its edge, and some outside.
 */
static GstPadProbeReturn
add_boxes (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = info->data = gst_buffer_make_writable (info->data);

  for (int i = 0; i < N_BOXES; i++) {
    gst_buffer_add_video_region_of_interest_meta (
        buffer, "person", 800 + i % 10 * 235, 300 + i / 10 * 340, 120, 160);
  }
  return GST_PAD_PROBE_OK;
}

static void
bench_regions (Bench *bench, const char *name)
{
  const Span span = { .warm_up = 50, .frames = 500 };
  GstElement *pipeline = parse_pipeline (bench,
      "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,format=NV12,width=3840,height=2160 "
      "! cudavisionupload ! video/x-raw(memory:CUDAVisionMemory) ! imagefreeze num-buffers=%d "
      "! cudalens name=lens model=fisheye camera-matrix=1100,0,1920,0,1100,1080,0,0,1 "
      "distortion=0,0,0,0 fov=90 ! cudawarpperspective name=warp "
      "! video/x-raw(memory:CUDAVisionMemory),width=1920,height=1080 "
      "! fakesink sync=false enable-last-sample=false",
      span.warm_up + span.frames);
  double us;

  probe (pipeline, "lens", "sink", add_boxes, NULL);
  MUST (time_pipeline (bench, pipeline, "warp", span, &us, &error));
  report_add (name, (Figures){ .us = us }, "with the warp of 4K to 1080p");
}

void
bench_batch (Bench *bench)
{
  const char *element = "pipeline/batch/linear/32x1080p", *regions = "element/regions/fisheye/50";

  for (const Case *of = cases; of < cases + G_N_ELEMENTS (cases); of++) {
    if (report_wants (of->name))
      bench_kernel (bench, of);
  }
  if (report_wants (element))
    bench_element (bench, element);
  if (report_wants (regions))
    bench_regions (bench, regions);
}
