/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stitcher alone, on cameras that turn about one point. Exposure is matched, which is the
 * default. With parallax each frame is other noise, so every patch is measured for every frame. */
#include "cuda/geometry/rotation.h"
#include "cuda/render/stitch/stitch.h"
#include "cuda/rig/canvas.h"
#include "tests/bench/bench.h"

#define WARM_UP 30
#define RUNS 9

typedef struct {
  int cameras;
  CuvSize frame;
  CuvLensModel model;
  double focal, spacing; /* in pixels, and in radians between neighbours */
  CuvCanvas canvas;
  int frames_per_run;
} Rig;

/* Each camera sees one radian across, and shares a fifth of that with its neighbour. */
static const Rig row = { 4, { 1920, 1080 }, CUV_LENS_PINHOLE, 1757.27, 0.8,
  { CUV_VIEW_CYLINDRICAL, .size = { 6000, 1080 }, .focal = 6000 / 3.4 }, 300 };
static const Rig ring = { 8, { 3840, 2160 }, CUV_LENS_PINHOLE, 2600, G_PI / 4,
  { CUV_VIEW_CYLINDRICAL, .size = { 16336, 1920 }, .focal = 16336 / (2 * G_PI) }, 40 };
static const Rig fisheyes = { 4, { 3840, 2160 }, CUV_LENS_FISHEYE, 1100, G_PI / 2,
  { CUV_VIEW_EQUIRECTANGULAR, .size = { 3840, 1920 }, .focal = 3840 / (2 * G_PI) }, 100 };

typedef struct {
  const char *name;
  const Rig *rig;
  GstVideoFormat from, to;
  CuvBlend blend;
  gboolean parallax;
  CuvSize output; /* or 0 x 0 for the canvas's size */
  gboolean pans;  /* a virtual camera of 60 degrees moves with every frame */
} Case;

static CuvStitchParams
make_params (const Case *c, CuvSize output)
{
  const Rig *rig = c->rig;
  const CuvSize size = c->pans ? rig->canvas.size : output;
  const CuvLensParams lens = { rig->model,
    cuv_matrix_from_focal (rig->focal, rig->focal,
        (CuvPoint){ (rig->frame.width - 1) / 2.0, (rig->frame.height - 1) / 2.0 }) };
  const float focal = (float) (output.width / 2.0 / tan (CUV_DEGREES (30)));
  CuvCanvas canvas = rig->canvas;
  CuvStitchParams params = { .blend = c->blend,
    .parallax = c->parallax,
    .match_exposure = TRUE,
    .seconds = 1.0 / 30,
    .has_view = c->pans,
    .view = { CUV_VIEW_PERSPECTIVE, { focal, focal },
        { (float) output.width / 2, (float) output.height / 2 } } };

  canvas.rotation = CUV_MATRIX_IDENTITY;
  canvas.covers = TRUE;
  params.panorama = cuv_canvas_get_chart (&canvas, size, 1);
  for (int i = 0; i < rig->cameras; i++) {
    CuvRigCamera camera = cuv_rig_camera_new (rig->frame, 1, &lens);

    camera.rotation = cuv_rotation_from_vector (
        (CuvVector){ 0, (i - (rig->cameras - 1) / 2.0) * rig->spacing, 0 });
    cuv_canvas_get_map (&canvas, &camera, size, 1, &params.camera[i].map);
  }
  return params;
}

/* Gives the mean wall time of a frame, with the last one finished. */
static double
time_frames (Bench *bench, const Case *c, CuvStitcher *stitcher, const Frames *pools,
    CuvStitchParams *params, int count)
{
  const double start = now_us ();
  CuvImage frames[CUV_MAX_CAMERAS];

  for (int index = 0; index < count; index++) {
    const CuvMatrix turn = cuv_rotation_from_vector ((CuvVector){ 0, sin (index / 50.0), 0 });

    if (c->pans)
      cuv_matrix_to_floats (&turn, params->view.rotation);
    for (int i = 0; i < c->rig->cameras; i++)
      frames[i] = pool_pick (pools->src, index * c->rig->cameras + i)->image;
    MUST (
        cuv_stitcher_run (stitcher, &pool_pick (pools->dst, index)->image, frames, params, &error));
  }
  MUST (cuv_stream_wait (bench->stream, &error));
  return (now_us () - start) / count;
}

static void
vary_frames (Bench *bench, const GPtrArray *pool)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  const gsize size = pool_pick (pool, 0)->info.size, shift = 4096;
  g_autofree guint8 *noise = random_bytes (random, size + shift * pool->len);

  for (guint i = 0; i < pool->len; i++)
    block_write (pool_pick (pool, (int) i)->block, bench->stream, noise + shift * i);
}

static void
bench_case (Bench *bench, const Case *c)
{
  if (!report_wants (c->name))
    return;

  const CuvSize output = c->output.width > 0 ? c->output : c->rig->canvas.size;
  g_autoptr (GPtrArray) src = pool_new (bench, c->from, c->rig->frame, TRUE);
  g_autoptr (GPtrArray) dst = pool_new (bench, c->to, output, TRUE);
  g_autoptr (CuvStitcher) stitcher = cuv_stitcher_new (bench->stream);
  const Frames pools = { src, dst };
  CuvStitchParams params = make_params (c, output);
  double times[RUNS];

  if (c->parallax)
    vary_frames (bench, src);

  const double before = count_used_mib ();
  const double first = time_frames (bench, c, stitcher, &pools, &params, 1);

  time_frames (bench, c, stitcher, &pools, &params, WARM_UP);
  for (int run = 0; run < RUNS; run++)
    times[run] = time_frames (bench, c, stitcher, &pools, &params, c->rig->frames_per_run);
  report_add (c->name, (Figures){ percentile (times, RUNS, 0.5) },
      "the first frame took %.0f us; the tables take %.0f MiB", first, count_used_mib () - before);
}

void
bench_stitch (Bench *bench)
{
  const GstVideoFormat nv12 = GST_VIDEO_FORMAT_NV12, rgba = GST_VIDEO_FORMAT_RGBA,
                       p010 = GST_VIDEO_FORMAT_P010_10LE;
  const Case cases[] = {
    { "stitch/feather/4x1080p", &row, nv12, nv12, CUV_BLEND_FEATHER },
    { "stitch/multiband/4x1080p", &row, nv12, nv12 },
    { "stitch/multiband/4x1080p/YUY2-NV12", &row, GST_VIDEO_FORMAT_YUY2, nv12 },
    { "stitch/multiband/4x1080p/RGBA", &row, rgba, rgba },
    { "stitch/multiband/4x1080p/NV12-RGBA", &row, nv12, rgba },
    { "stitch/parallax/4x1080p", &row, nv12, nv12, .parallax = TRUE },
    { "stitch/parallax/4x1080p/panning", &row, nv12, nv12, .parallax = TRUE, { 1920, 1080 }, TRUE },
    { "stitch/parallax/8x4K", &ring, nv12, nv12, .parallax = TRUE },
    { "stitch/fixed/8x4K/NV12", &ring, nv12, nv12 },
    { "stitch/fixed/8x4K/NV12-RGBA", &ring, nv12, rgba },
    { "stitch/fixed/8x4K/P010", &ring, p010, p010 },
    { "stitch/fixed/8x4K/to-3840x452", &ring, nv12, nv12, .output = { 3840, 452 } },
    { "stitch/fixed/4x4K-fisheye/to-3840x1920", &fisheyes, nv12, nv12 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    bench_case (bench, &cases[i]);
}
