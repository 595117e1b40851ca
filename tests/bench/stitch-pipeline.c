/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastitch on four cameras that are already on the device, beside what people build without it: a
 * warp for each camera, into nvcodec's cudacompositor. */
#include "tests/bench/bench.h"

#define N_CAMERAS 4
#define SPAN ((Span){ .warm_up = 200, .frames = 2000 })
#define PEER "4 warps + cudacompositor"

#define OURS "video/x-raw(memory:CUDAVisionMemory)"
#define THEIRS "video/x-raw(memory:CUDAMemory)"
#define OUTPUT ",format=NV12,width=6000,height=1080 ! fakesink sync=false enable-last-sample=false "

/* Each camera is this wide in the output, and overlaps the next by a fifth of that. */
#define CAMERA_WIDTH 1764
#define CAMERA_STEP 1412
#define KEYSTONE 0.000005

/* Shrinks a frame to that width, with a slight rotation and keystone, and moves it to `left`. */
static char *
describe_matrix (int left)
{
  const double scale = (CAMERA_WIDTH + (left + CAMERA_WIDTH) * KEYSTONE * 1920) / 1920;
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  return g_strdup_printf ("%s,0.004,%d,-0.002,1.01,-2," G_STRINGIFY (KEYSTONE) ",0,1",
      g_ascii_dtostr (text, sizeof text, scale), left);
}

static double
time_stitch (Bench *bench, const char *blend)
{
  g_autoptr (GString) line = g_string_new (NULL);
  double us;

  g_string_printf (line, "cudastitch name=s calibrate=off parallax=false blend=%s ", blend);
  for (int i = 0; i < N_CAMERAS; i++) {
    g_autofree char *matrix = describe_matrix (i * CAMERA_STEP);

    g_string_append_printf (line, "sink_%d::matrix=%s ", i, matrix);
  }
  g_string_append (line, "! " OURS OUTPUT);
  for (int i = 0; i < N_CAMERAS; i++) {
    append_still_camera (line, SPAN.warm_up + SPAN.frames);
    g_string_append_printf (line, "! s.sink_%d ", i);
  }
  MUST (time_pipeline (bench, parse_pipeline (bench, "%s", line->str), "s", SPAN, &us, &error));
  return us;
}

/* Each warp writes only its own part of the canvas, in NV12. So the seams are hard. */
static char *
describe_peer (void)
{
  GString *line = g_string_new ("cudacompositor name=c ");
  g_autofree char *matrix = describe_matrix (0);

  for (int i = 0; i < N_CAMERAS; i++)
    g_string_append_printf (line, "sink_%d::xpos=%d ", i, i * CAMERA_STEP);
  g_string_append (line, "! " THEIRS OUTPUT);
  for (int i = 0; i < N_CAMERAS; i++) {
    append_still_camera (line, SPAN.warm_up + SPAN.frames);
    g_string_append_printf (line,
        "! cudawarpperspective matrix=%s ! " THEIRS
        ",format=NV12,width=%d,height=1080 ! c.sink_%d ",
        matrix, CAMERA_WIDTH, i);
  }
  return g_string_free (line, FALSE);
}

/* Returns 0 after reporting why the peer is skipped. */
static double
time_peer (Bench *bench)
{
  g_autoptr (GstElementFactory) compositor =
      load_nvcodec () ? gst_element_factory_find ("cudacompositor") : NULL;
  g_autofree char *line = describe_peer ();
  g_autoptr (GError) error = NULL;
  double us;

  if (!compositor) {
    report_skip (PEER, "cudacompositor needs nvcodec 1.26 or later, with NVRTC");
    return 0;
  }

  load_plugin (bench);

  GstElement *pipeline = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  if (pipeline && time_pipeline (bench, pipeline, "c", SPAN, &us, &error))
    return us;
  report_skip (PEER, error ? error->message : "its pipeline cannot be built");
  return 0;
}

void
bench_stitch_pipeline (Bench *bench)
{
  static const char *const blends[] = { "feather", "multiband" };
  double peer_us = -1;

  for (guint i = 0; i < G_N_ELEMENTS (blends); i++) {
    g_autofree char *name = g_strdup_printf ("pipeline/stitch/%s/4x1080p", blends[i]);

    if (!report_wants (name))
      continue;

    const double us = time_stitch (bench, blends[i]);

    if (peer_us < 0)
      peer_us = time_peer (bench);
    report_add (name, (Figures){ .us = us, .peer_us = peer_us, .peer = peer_us > 0 ? PEER : NULL },
        "NV12 to 6000x1080");
  }
}
