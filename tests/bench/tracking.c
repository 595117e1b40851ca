/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole jobs of registering a stream to one reference, and of stabilising it, with the frames on
 * the device before and after. */
#include "tests/bench/clip.h"

/* The warm-up is more than a look-ahead holds. */
static const Span span = { .warm_up = 30, .frames = 240 };

/* `reference` may be NULL. A frame that is not found is dropped. */
static void
time_registration (
    Bench *bench, const char *name, const Clip *clip, GstSample *reference, const char *properties)
{
  if (!report_wants (name))
    return;

  g_autofree char *line = g_strdup_printf (
      "cudasurf ! cudahomography name=match %s ! cudawarpperspective use-meta=true on-lost=drop",
      properties);
  GstHarness *harness = gst_harness_new_parse (line);
  g_autoptr (GstElement) matcher = gst_bin_get_by_name (GST_BIN (harness->element), "match");

  if (reference)
    g_signal_emit_by_name (matcher, "set-reference", reference);
  clip_time (bench, name, clip, harness, span);
}

static void
time_deshake (Bench *bench, const char *name, const Clip *clip, gboolean is_live)
{
  if (!report_wants (name))
    return;

  GstHarness *harness = gst_harness_new ("cudadeshake");

  gst_harness_set_live (harness, is_live);
  clip_time (bench, name, clip, harness, span);
}

static void
bench_clip (Bench *bench, const char *clip_name, Clip (*load) (Bench *bench, const char *name))
{
  g_autofree char *first = g_strconcat ("register/first/", clip_name, NULL);
  g_autofree char *file = g_strconcat ("deshake/", clip_name, NULL);
  g_autofree char *live = g_strconcat (file, "/live", NULL);
  const char *wanted = report_wants (first) ? first : report_wants (file) ? file : live;
  g_auto (Clip) clip = report_wants (wanted) ? load (bench, wanted) : (Clip){ 0 };

  if (!clip.frames)
    return;
  time_registration (bench, first, &clip, NULL, "");
  time_deshake (bench, file, &clip, FALSE);
  time_deshake (bench, live, &clip, TRUE);
}

/* Without `track`, every frame needs the search across spectra. */
static void
bench_thermal (Bench *bench)
{
  const char *name = "register/thermal/640x512";
  g_autoptr (GBytes) pixels = report_wants (name) ? load_frame (bench, name, 640, 512) : NULL;
  g_autoptr (GstSample) reference = pixels ? load_sample (bench, name, 800, 640) : NULL;

  if (!reference)
    return;

  g_auto (Clip) clip = clip_new (bench, "GRAY8", 640, 512);

  clip_add (&clip, gst_buffer_new_wrapped_bytes (pixels));
  time_registration (bench, name, &clip, reference, "track=false");
  time_registration (bench, "register/thermal/640x512/tracked", &clip, reference, "");
  time_registration (bench, "register/thermal/640x512/rigid", &clip, reference, "rigid=true");
}

void
bench_tracking (Bench *bench)
{
  bench_clip (bench, "NV12/1920x1080", clip_load_walk);
  bench_clip (bench, "NV12/3840x2160/detailed", clip_load_detailed);
  bench_thermal (bench);
}
