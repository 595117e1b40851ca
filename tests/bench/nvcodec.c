/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A warp with nvcodec's memory on both sides, beside the same warp in ours. */
#include "tests/bench/bench.h"

#define WARM_UP 200
#define FRAMES 4000

static double
time_warp (Bench *bench, const char *upload, const char *feature)
{
  GstElement *pipeline = parse_pipeline (bench,
      "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,format=NV12,width=1920,height=1080 "
      "! %s ! video/x-raw(%s) ! imagefreeze num-buffers=%d "
      "! cudawarpperspective name=warp interpolation=linear "
      "matrix=0.7,0.02,-20,0.01,0.7,-15,0.00001,0.00002,1 "
      "! video/x-raw(%s),width=1280,height=720 ! fakesink sync=false enable-last-sample=false",
      upload, feature, WARM_UP + FRAMES, feature);

  double us;

  MUST (time_pipeline (bench, pipeline, "warp", (Span){ WARM_UP, FRAMES }, &us, &error));
  return us;
}

gboolean
load_nvcodec (void)
{
  g_autoptr (GstPlugin) nvcodec = gst_plugin_load_by_name ("nvcodec");
  const GType upload = g_type_from_name ("GstCudaUpload");

  return nvcodec && upload && gst_element_register (NULL, "nvcodecupload", GST_RANK_NONE, upload);
}

void
bench_nvcodec (Bench *bench)
{
  const char *name = "pipeline/nvcodec/NV12/1920x1080";

  if (!report_wants (name))
    return;

  if (!load_nvcodec ()) {
    report_skip (name, "nvcodec is not installed");
    return;
  }

  const double us = time_warp (bench, "nvcodecupload", "memory:CUDAMemory");
  const double own_us = time_warp (bench, "cudavisionupload", "memory:CUDAVisionMemory");

  report_add (name, (Figures){ .us = us }, "%.1f us in our own memory", own_us);
}
