/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The whole job of registering a stream to one reference: detector, cudahomography and warp, with
 * the frames on the device before and after. */
#include <gst/check/gstharness.h>

#include "tests/bench/bench.h"

#define RATE 30
#define WARM_UP 10
#define FRAMES 240

/* As frames.py writes them. */
#define WALK_WIDTH 640
#define WALK_HEIGHT 360
#define WALK_FRAMES 120

typedef struct {
  GstHarness *upload;
  GPtrArray *frames; /* of GstBuffer, in device memory */
} Clip;

static void
clip_clear (Clip *clip)
{
  g_clear_pointer (&clip->frames, g_ptr_array_unref);
  g_clear_pointer (&clip->upload, gst_harness_teardown);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Clip, clip_clear)

static Clip
clip_new (const Bench *bench, const char *format, int width, int height)
{
  g_autofree char *caps = g_strdup_printf (
      "video/x-raw,format=%s,width=%d,height=%d,framerate=%d/1", format, width, height, RATE);

  load_plugin (bench);

  const Clip clip = { gst_harness_new ("cudavisionupload"),
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref) };

  gst_harness_set_src_caps_str (clip.upload, caps);
  return clip;
}

/* Takes the frame. */
static void
clip_add (Clip *clip, GstBuffer *frame)
{
  MUST (frame = gst_harness_push_and_pull (clip->upload, frame));
  g_ptr_array_add (clip->frames, frame);
}

/* Plays the clip forwards and backwards. Returns whether the frame was found. */
static gboolean
register_frame (GstHarness *harness, const Clip *clip, int index)
{
  const int count = (int) clip->frames->len, turn = index % (2 * count);
  GstBuffer *frame = gst_buffer_copy (clip->frames->pdata[MIN (turn, 2 * count - 1 - turn)]);

  GST_BUFFER_PTS (frame) = gst_util_uint64_scale_int (index, GST_SECOND, RATE);
  GST_BUFFER_DURATION (frame) = GST_SECOND / RATE;
  MUST (gst_harness_push (harness, frame) == GST_FLOW_OK);

  g_autoptr (GstBuffer) warped = gst_harness_try_pull (harness);

  return warped != NULL;
}

/* `reference` may be NULL. */
static void
time_clip (
    Bench *bench, const char *name, const Clip *clip, GstSample *reference, const char *properties)
{
  if (!report_wants (name))
    return;

  g_autofree char *line = g_strdup_printf (
      "cudasurf ! cudahomography name=match %s ! cudawarpperspective use-meta=true on-lost=drop",
      properties);
  g_autoptr (CuvStream) all_streams = cuv_stream_borrow (bench->device, CUV_ALL_STREAMS);
  GstHarness *harness = gst_harness_new_parse (line);
  g_autoptr (GstElement) matcher = gst_bin_get_by_name (GST_BIN (harness->element), "match");
  int found = 0;

  gst_harness_set_sink_caps_str (harness, "video/x-raw(memory:CUDAVisionMemory)");
  gst_harness_set_src_caps (harness, gst_pad_get_current_caps (clip->upload->sinkpad));
  if (reference)
    g_signal_emit_by_name (matcher, "set-reference", reference);
  for (int i = 0; i < WARM_UP; i++)
    register_frame (harness, clip, i);
  MUST (cuv_stream_wait (all_streams, &error));

  const double start = now_us ();

  for (int i = WARM_UP; i < WARM_UP + FRAMES; i++)
    found += register_frame (harness, clip, i);
  MUST (cuv_stream_wait (all_streams, &error));
  report_add (
      name, (Figures){ (now_us () - start) / FRAMES }, "%d of %d frames found", found, FRAMES);
  gst_harness_teardown (harness);
}

static void
bench_walk (Bench *bench)
{
  const char *name = "register/first/NV12/1920x1080";
  g_autoptr (GBytes) pixels =
      report_wants (name) ? load_frame (bench, name, WALK_WIDTH, WALK_FRAMES * WALK_HEIGHT) : NULL;

  if (!pixels)
    return;

  const CuvWarpParams enlarge = { { { { 1 / 3.0, 0, -1 / 3.0, 0, 1 / 3.0, -1 / 3.0, 0, 0, 1 } } },
    CUV_INTERPOLATION_CUBIC, CUV_BORDER_REFLECT };
  const gsize size = (gsize) WALK_WIDTH * WALK_HEIGHT;
  g_autoptr (Picture) large =
      picture_new (bench->device, GST_VIDEO_FORMAT_GRAY8, 1920, 1080, CUV_ALIGNMENT);
  g_auto (Clip) clip = clip_new (bench, "NV12", 1920, 1080);

  for (int i = 0; i < WALK_FRAMES; i++) {
    g_autoptr (GBytes) own = g_bytes_new_from_bytes (pixels, i * size, size);
    g_autoptr (Picture) small = upload_frame (bench, own, WALK_WIDTH, WALK_HEIGHT);

    MUST (cuv_warp (bench->stream, &large->image, &small->image, &enlarge, NULL, &error));
    clip_add (&clip, to_nv12 (bench, large));
  }
  time_clip (bench, name, &clip, NULL, "");
}

static void
bench_detailed (Bench *bench)
{
  const char *name = "register/first/NV12/3840x2160/detailed";
  g_autoptr (GBytes) pixels = report_wants (name) ? load_frame (bench, name, 3840, 2160) : NULL;

  if (!pixels)
    return;

  g_autoptr (Picture) scene = upload_frame (bench, pixels, 3840, 2160);
  g_auto (Clip) clip = clip_new (bench, "NV12", 3840, 2160);

  for (int i = 0; i < SHAKE_CYCLE; i++)
    clip_add (&clip, shake_camera (bench, scene, i));
  time_clip (bench, name, &clip, NULL, "");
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
  time_clip (bench, name, &clip, reference, "track=false");
  time_clip (bench, "register/thermal/640x512/tracked", &clip, reference, "");
  time_clip (bench, "register/thermal/640x512/rigid", &clip, reference, "rigid=true");
}

void
bench_tracking (Bench *bench)
{
  bench_walk (bench);
  bench_detailed (bench);
  bench_thermal (bench);
}
