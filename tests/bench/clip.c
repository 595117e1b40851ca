/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/clip.h"

/* As frames.py writes them. */
#define WALK_WIDTH 640
#define WALK_HEIGHT 360
#define WALK_FRAMES 120

void
clip_clear (Clip *clip)
{
  g_clear_pointer (&clip->frames, g_ptr_array_unref);
  g_clear_pointer (&clip->upload, gst_harness_teardown);
}

Clip
clip_new (const Bench *bench, const char *format, int width, int height)
{
  g_autofree char *caps = g_strdup_printf (
      "video/x-raw,format=%s,width=%d,height=%d,framerate=%d/1", format, width, height, CLIP_RATE);

  load_plugin (bench);

  const Clip clip = { gst_harness_new ("cudavisionupload"),
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref) };

  gst_harness_set_src_caps_str (clip.upload, caps);
  return clip;
}

void
clip_add (Clip *clip, GstBuffer *frame)
{
  MUST (frame = gst_harness_push_and_pull (clip->upload, frame));
  g_ptr_array_add (clip->frames, frame);
}

Clip
clip_load_walk (Bench *bench, const char *name)
{
  g_autoptr (GBytes) pixels = load_frame (bench, name, WALK_WIDTH, WALK_FRAMES * WALK_HEIGHT);

  if (!pixels)
    return (Clip){ 0 };

  const CuvWarpParams enlarge = { { { { 1 / 3.0, 0, -1 / 3.0, 0, 1 / 3.0, -1 / 3.0, 0, 0, 1 } } },
    CUV_INTERPOLATION_CUBIC, CUV_BORDER_REFLECT };
  const gsize size = (gsize) WALK_WIDTH * WALK_HEIGHT;
  g_autoptr (Picture) large =
      picture_new (bench->device, GST_VIDEO_FORMAT_GRAY8, 1920, 1080, CUV_ALIGNMENT);
  Clip clip = clip_new (bench, "NV12", 1920, 1080);

  for (int i = 0; i < WALK_FRAMES; i++) {
    g_autoptr (GBytes) own = g_bytes_new_from_bytes (pixels, i * size, size);
    g_autoptr (Picture) small = upload_frame (bench, own, WALK_WIDTH, WALK_HEIGHT);

    MUST (cuv_warp (bench->stream, &large->image, &small->image, &enlarge, NULL, &error));
    clip_add (&clip, to_nv12 (bench, large));
  }
  return clip;
}

Clip
clip_load_detailed (Bench *bench, const char *name)
{
  g_autoptr (GBytes) pixels = load_frame (bench, name, 3840, 2160);

  if (!pixels)
    return (Clip){ 0 };

  g_autoptr (Picture) scene = upload_frame (bench, pixels, 3840, 2160);
  Clip clip = clip_new (bench, "NV12", 3840, 2160);

  for (int i = 0; i < SHAKE_CYCLE; i++)
    clip_add (&clip, shake_camera (bench, scene, i));
  return clip;
}

GstCaps *
clip_get_caps (const Clip *clip)
{
  return gst_pad_get_current_caps (clip->upload->sinkpad);
}

GstBuffer *
clip_get_frame (const Clip *clip, int first, int index)
{
  const int count = (int) clip->frames->len, turn = (first + index) % (2 * count);
  GstBuffer *frame = gst_buffer_copy (clip->frames->pdata[MIN (turn, 2 * count - 1 - turn)]);

  GST_BUFFER_PTS (frame) = gst_util_uint64_scale_int (index, GST_SECOND, CLIP_RATE);
  GST_BUFFER_DURATION (frame) = GST_SECOND / CLIP_RATE;
  return frame;
}

/* Returns the number of frames that came out. */
static int
play_frames (GstHarness *harness, const Clip *clip, int first, int count)
{
  int finished = 0;

  for (int i = first; i < first + count; i++) {
    MUST (gst_harness_push (harness, clip_get_frame (clip, 0, i)) == GST_FLOW_OK);
    for (GstBuffer *frame; (frame = gst_harness_try_pull (harness)); finished++)
      gst_buffer_unref (frame);
  }
  return finished;
}

void
clip_time (Bench *bench, const char *name, const Clip *clip, GstHarness *harness, Span span)
{
  g_autoptr (CuvStream) all_streams = cuv_stream_borrow (bench->device, CUV_ALL_STREAMS);

  gst_harness_set_sink_caps_str (harness, "video/x-raw(memory:CUDAVisionMemory); other/tensors");
  gst_harness_set_src_caps (harness, clip_get_caps (clip));
  play_frames (harness, clip, 0, span.warm_up);
  MUST (cuv_stream_wait (all_streams, &error));

  const double start = now_us ();
  const int finished = play_frames (harness, clip, span.warm_up, span.frames);

  MUST (cuv_stream_wait (all_streams, &error));
  report_add (name, (Figures){ (now_us () - start) / span.frames }, "%d of %d frames came out",
      finished, span.frames);
  gst_harness_teardown (harness);
}
