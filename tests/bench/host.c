/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host spends: around a small kernel, on the log, and as the CPU back end. */

#include "tests/bench/clip.h"

#define KEYSTONE "matrix=0.8,-0.178,192,0,0.8,0,0,-0.000185,1 inverse=true"
#define LENS(matrix) \
  "cudalens camera-matrix=" matrix " distortion=-0.25,0.08,0,0,0 ! cudawarpperspective"

typedef struct {
  const char *name, *line;
  const char *format; /* of noise, or NULL for the walk */
  CuvSize size;
  int frames;
  const char *threads; /* of the CPU back end, or NULL for the GPU */
} Case;

static const Case cases[] = {
  { "element/warp/NV12/640x480", "cudawarpperspective dst-quad=10%,0,90%,0,100%,100%,0,100%",
      "NV12", { 640, 480 }, 5000 },
  { "element/lens/NV12/640x480", LENS ("500,0,320,0,500,240,0,0,1"), "NV12", { 640, 480 }, 5000 },
  { "cpu/warp/NV12/1920x1080", "cudawarpperspective interpolation=linear " KEYSTONE, "NV12",
      { 1920, 1080 }, 30, "1" },
  { "cpu/warp/RGBA/1920x1080", "cudawarpperspective interpolation=linear " KEYSTONE, "RGBA",
      { 1920, 1080 }, 30, "1" },
  { "cpu/warp/RGBA/1920x1080/16-threads", "cudawarpperspective interpolation=linear " KEYSTONE,
      "RGBA", { 1920, 1080 }, 100, "16" },
  { "cpu/cubic/NV12/1920x1080", "cudawarpperspective interpolation=cubic " KEYSTONE, "NV12",
      { 1920, 1080 }, 30, "1" },
  { "cpu/nearest/NV12/1920x1080", "cudawarpperspective interpolation=nearest " KEYSTONE, "NV12",
      { 1920, 1080 }, 30, "1" },
  { "cpu/lens/NV12/1920x1080", LENS ("1500,0,960,0,1500,540,0,0,1") " interpolation=linear", "NV12",
      { 1920, 1080 }, 30, "1" },
  { "cpu/tensor/linear/net-1080p",
      "cudawarptensor width=640 height=640 fit=contain interpolation=linear", "NV12",
      { 1920, 1080 }, 60, "1" },
  { "cpu/tensor/auto/net-1080p", "cudawarptensor width=640 height=640 fit=contain", "NV12",
      { 1920, 1080 }, 60, "1" },
  { "cpu/tensor/auto/rectified",
      "cudawarptensor width=640 height=360 src-quad=20%,10%,80%,10%,100%,100%,0,100%", "NV12",
      { 1920, 1080 }, 60, "1" },
  { "cpu/deshake/NV12/1920x1080", "cudadeshake", NULL, { 1920, 1080 }, 60, "1" },
};

static Clip
make_noise (Bench *bench, const Case *of)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Clip clip = clip_new (bench, of->format, of->size.width, of->size.height);
  GstVideoInfo info;

  gst_video_info_set_format (
      &info, gst_video_format_from_string (of->format), of->size.width, of->size.height);
  for (int i = 0; i < 4; i++)
    clip_add (&clip, gst_buffer_new_wrapped (random_bytes (random, info.size), info.size));
  return clip;
}

static void
choose_backend (const char *threads)
{
  g_setenv ("GST_CUDA_VISION_BACKEND", threads ? "cpu" : "cuda", TRUE);
  if (threads)
    g_setenv ("GST_CUDA_VISION_THREADS", threads, TRUE);
}

static void
bench_case (Bench *bench, const Case *of)
{
  choose_backend (of->threads);

  g_auto (Clip) clip = of->format ? make_noise (bench, of) : clip_load_walk (bench, of->name);

  if (clip.frames)
    clip_time (bench, of->name, &clip, gst_harness_new_parse (of->line), (Span){ 30, of->frames });
}

/* The photographs go through `before` once, and that one frame is then repeated. */
static void
bench_photographs (Bench *bench, const char *name, const char *before, const char *line, int frames)
{
  g_autoptr (GBytes) pixels = load_frame (bench, name, 1920, 1080);

  if (!pixels)
    return;

  g_auto (Clip) clip = clip_new (bench, "GRAY8", 1920, 1080);
  GstHarness *preparation = gst_harness_new_parse (before);

  clip_add (&clip, gst_buffer_new_wrapped_bytes (pixels));
  gst_harness_set_src_caps (preparation, clip_get_caps (&clip));
  MUST (clip.frames->pdata[0] = gst_harness_push_and_pull (preparation, clip.frames->pdata[0]));
  clip_time (bench, name, &clip, gst_harness_new_parse (line), (Span){ 2, frames });
  gst_harness_teardown (preparation);
}

void
bench_host (Bench *bench)
{
  const char *log = "element/log/5000-keypoints", *sift = "cpu/sift/1920x1080/16-threads";

  if (report_wants (log))
    bench_photographs (
        bench, log, "cudasift max-features=5000", "cudavisionlog location=/dev/null", 200);
  for (const Case *of = cases; of < cases + G_N_ELEMENTS (cases); of++) {
    if (report_wants (of->name))
      bench_case (bench, of);
  }
  choose_backend ("16");
  if (report_wants (sift))
    bench_photographs (bench, sift, "identity", "cudasift", 5);
  choose_backend (NULL);
}
