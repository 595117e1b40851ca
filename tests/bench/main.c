/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the kernels that the elements launch, and whole pipelines, beside their peers. */
#include "config.h"

#include <string.h>

#include "tests/bench/bench.h"
#include "tests/bench/commit.h"

GBytes *
load_frame (const Bench *bench, const char *name, int width, int height)
{
  g_autofree char *path = g_strdup_printf ("%s/%dx%d.pgm", bench->frames, width, height);
  g_autofree char *header = g_strdup_printf ("P5\n%d %d\n255\n", width, height);
  g_autofree char *contents = NULL;
  g_autoptr (GError) error = NULL;
  gsize size;

  if (!g_file_get_contents (path, &contents, &size, &error)) {
    report_skip (name, error->message);
    return NULL;
  }
  if (!g_str_has_prefix (contents, header) || size != strlen (header) + (gsize) width * height) {
    report_skip (name, "its frame is not an 8-bit PGM file of that size");
    return NULL;
  }
  return g_bytes_new (contents + strlen (header), (gsize) width * height);
}

static int
fail (const GError *error)
{
  g_printerr ("cudavision-bench: %s\n", error->message);
  return 1;
}

int
main (int argc, char **argv)
{
  g_autofree char *json = NULL;
  g_autofree char *frames = NULL;
  g_auto (GStrv) patterns = NULL;
  const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Also write the figures to FILE", "FILE" },
    { "frames", 0, 0, G_OPTION_ARG_FILENAME, &frames,
        "The folder that frames.py filled (default: beside this program)", "DIR" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &patterns, NULL, "[PATTERN...]" },
    { NULL },
  };
  g_autoptr (GOptionContext) parser = g_option_context_new (NULL);
  g_autoptr (GError) failure = NULL;

  g_option_context_set_summary (parser,
      "Runs the cases whose names match a pattern, such as 'warp/linear/*', or all.\n"
      "Any number of live pipelines runs when named in full: pipeline/live/160x1080p30, or\n"
      "pipeline/live/160x1080p30/5s for 5 seconds in place of 30. So does\n"
      "deshake/live/400x1080p30.");
  g_option_context_add_main_entries (parser, options, NULL);
  if (!g_option_context_parse (parser, &argc, &argv, &failure))
    return fail (failure);

  g_autoptr (CuvDevice) device = cuv_device_open_cuda (0, &failure);
  g_autoptr (CuvStream) stream = device ? cuv_stream_new (device, &failure) : NULL;
  if (!stream || !CUV_CALL (&failure, cuCtxPushCurrent, device->context))
    return fail (failure);

  /* The build may have been moved, so the plugin is found from where this program is. */
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (program ? program : argv[0]);
  g_autofree char *plugin =
      g_build_filename (folder, "..", "..", "gst", "libgstcudavision.so", NULL);
  Bench bench = { device, stream, frames ? frames : folder, plugin };

  g_setenv ("GST_CUDA_VISION_BACKEND", "cuda", TRUE);
  gst_init (NULL, NULL);
  g_autofree char *version = gst_version_string ();
  g_print ("cudavision %s, %s, %s\n", COMMIT, cuv_device_get_name (device), version);

  report_select (patterns);
  bench.has_npp = npp_open (&bench);
  if (!bench.has_npp)
    report_skip ("NPP", "libnppig is not installed");
  bench_warp (&bench);
  bench_everyday (&bench);
  bench_interlaced (&bench);
  bench_sift (&bench);
  bench_stitch (&bench);
  bench_calibration (&bench);
#ifdef HAVE_SURF
  bench_surf (&bench);
  bench_homography (&bench);
  bench_matching (&bench);
  bench_search (&bench);
#endif
  bench_transfers (&bench);
  bench_nvcodec (&bench);
  bench_stitch_pipeline (&bench);
  bench_batch (&bench);
  bench_crowd (&bench);
#ifdef HAVE_SURF
  bench_registration (&bench);
  bench_tracking (&bench);
  bench_stabilize (&bench);
  bench_host (&bench);
  bench_main_pipeline (&bench);
  bench_live (&bench);
#endif
  report_summarize ();
  return json && !report_save (json, COMMIT, cuv_device_get_name (device), &failure)
      ? fail (failure)
      : 0;
}
