/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Upload, keystone warp, SURF and download of an NV12 photograph in pageable memory. */
#include <string.h>

#include "tests/bench/bench.h"

#define LATENCY_WARM_UP 30
#define LATENCY_FRAMES 1000
#define MEMORY_FRAMES 60

typedef struct {
  GstElement *pipeline;
  double entered;
  int count;
  double *transit; /* of each frame, from entering the upload to leaving the download */
  guint keypoints;
} Run;

/* The photograph is repeated to fill frames larger than it. */
static GstBuffer *
make_frame (GBytes *gray, int width, int height)
{
  const guint8 *pixels = g_bytes_get_data (gray, NULL);
  const gsize size = (gsize) width * height * 3 / 2;
  guint8 *frame = memset (g_malloc (size), 128, size);

  for (gsize y = 0; y < (gsize) height; y++) {
    for (gsize x = 0; x < (gsize) width; x += 1920)
      memcpy (frame + y * width + x, pixels + y % 1080 * 1920, 1920);
  }
  return gst_buffer_new_wrapped (frame, size);
}

static GstPadProbeReturn
note_entry (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ((Run *) data)->entered = now_us ();
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_exit (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Run *run = data;
  GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER (info);
  GstCustomMeta *meta = gst_buffer_get_custom_meta (frame, "GstCudaVisionFeaturesMeta");

  run->transit[run->count++] = now_us () - run->entered;
  MUST (meta
      && gst_structure_get_uint (gst_custom_meta_get_structure (meta), "count", &run->keypoints));
  return GST_PAD_PROBE_OK;
}

GstElement *
main_pipeline_new (Bench *bench, GBytes *gray, MainSetting setting)
{
  g_autoptr (GstBuffer) frame = make_frame (gray, setting.width, setting.height);
  g_autoptr (GString) matrix = g_string_new (NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  double map[9];

  keystone_map (setting.width, setting.height, map);
  for (int i = 0; i < 9; i++)
    g_string_append_printf (matrix, "%s ", g_ascii_dtostr (number, sizeof number, map[i]));

  GstElement *pipeline = parse_pipeline (bench,
      "appsrc name=source format=time caps=video/x-raw,format=NV12,width=%d,height=%d,framerate=0/1"
      " ! imagefreeze is-live=true num-buffers=%d ! video/x-raw,framerate=%d/1"
      " ! cudavisionupload name=up ! cudawarpperspective inverse=true matrix=\"%s\""
      " ! cudasurf hessian-threshold=%d ! cudavisiondownload name=down ! fakesink sync=false",
      setting.width, setting.height, setting.frames, setting.rate, matrix->str, setting.threshold);
  push_frame (pipeline, frame);
  return pipeline;
}

static void
start (Bench *bench, Run *run, GBytes *gray, MainSetting setting)
{
  *run =
      (Run){ main_pipeline_new (bench, gray, setting), .transit = g_new (double, setting.frames) };
  probe (run->pipeline, "up", "sink", note_entry, run);
  probe (run->pipeline, "down", "src", note_exit, run);
  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
}

static void
clear (Run *run)
{
  free_pipeline (run->pipeline);
  g_free (run->transit);
}

static void
bench_latency (Bench *bench, GBytes *gray, const char *name, int threshold)
{
  g_autofree char *tail_name = g_strconcat (name, "/p99", NULL);
  Run run;

  if (!report_wants (name))
    return;
  start (bench, &run, gray,
      (MainSetting){ 1920, 1080, LATENCY_WARM_UP + LATENCY_FRAMES, 300, threshold });
  finish_pipeline (run.pipeline);
  MUST (run.count == LATENCY_WARM_UP + LATENCY_FRAMES);
  report_add (name, (Figures){ percentile (run.transit + LATENCY_WARM_UP, LATENCY_FRAMES, 0.5) },
      "median; %u keypoints", run.keypoints);
  report_add (tail_name,
      (Figures){ percentile (run.transit + LATENCY_WARM_UP, LATENCY_FRAMES, 0.99) },
      "99th percentile");
  clear (&run);
}

static void
bench_memory (Bench *bench, GBytes *gray, int width, int height)
{
  g_autofree char *name = g_strdup_printf ("pipeline/memory/%dx%d", width, height);
  Run run;

  if (!report_wants (name))
    return;

  const double before = count_used_mib ();
  start (bench, &run, gray, (MainSetting){ width, height, MEMORY_FRAMES, 300, 100 });
  finish_pipeline (run.pipeline);
  const double mib = count_used_mib () - before;
  report_add (name, (Figures){ .mib = mib }, "%.0f MiB, %.1f bytes a pixel; %u keypoints", mib,
      mib * (1 << 20) / width / height, run.keypoints);
  clear (&run);
}

void
bench_main_pipeline (Bench *bench)
{
  g_autoptr (GBytes) gray = load_frame (bench, "pipeline/*", 1920, 1080);

  if (!gray)
    return;
  bench_latency (bench, gray, "pipeline/latency/NV12/1920x1080", 400);
  bench_latency (bench, gray, "pipeline/latency/NV12/1920x1080/threshold-100", 100);
  for (int scale = 1; scale <= 4; scale *= 2)
    bench_memory (bench, gray, 1920 * scale, 1080 * scale);
}
