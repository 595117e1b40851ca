/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "check/run.h"
#include "tests/support/detector.h"

#include <glib/gstdio.h>
#include <gst/video/video.h>

#define TIMEOUT (60 * GST_SECOND)

#define SIFT "cudasift upscale=false sigma=0.5 max-features=4"
#if DETECTOR_IS_SIFT
#define DETECT SIFT
#else
#define DETECT "cudasurf octaves=2 hessian-threshold=10 max-features=4"
#endif

typedef struct {
  Run *run;
  const RunOptions *options;
} Sink;

static gboolean
sum_tensor (GChecksum *checksum, GstBuffer *buffer)
{
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;
  g_checksum_update (checksum, map.data, (gssize) map.size);
  gst_buffer_unmap (buffer, &map);
  return TRUE;
}

static gboolean
sum_frame (GChecksum *checksum, GstBuffer *buffer, const GstCaps *caps)
{
  GstVideoInfo info;
  GstVideoFrame frame;

  if (!gst_video_info_from_caps (&info, caps)
      || !gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return FALSE;

  /* Both planes of NV12 have rows of as many bytes as the frame is wide. */
  for (int plane = 0; plane < 2; plane++) {
    const guint8 *row = GST_VIDEO_FRAME_PLANE_DATA (&frame, plane);

    for (int y = 0; y < RUN_HEIGHT >> plane;
         y++, row += GST_VIDEO_FRAME_PLANE_STRIDE (&frame, plane))
      g_checksum_update (checksum, row, RUN_WIDTH);
  }
  gst_video_frame_unmap (&frame);
  return TRUE;
}

/* A download may first fail when its frame is mapped. Like a real sink, this then stops the flow.
 */
static GstPadProbeReturn
read_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Sink *sink = data;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  const gboolean is_tensor = sink->options->batches || sink->options->crops;

  if (!(is_tensor ? sum_tensor (checksum, probe->data) : sum_frame (checksum, probe->data, caps))) {
    gst_buffer_unref (probe->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = GST_FLOW_ERROR;
    return GST_PAD_PROBE_HANDLED;
  }
  g_string_append_printf (sink->run->frames, "%s\n", g_checksum_get_string (checksum));
  sink->run->n_frames++;
  if (sink->options->after_frame)
    sink->options->after_frame (sink->run->n_frames);
  return GST_PAD_PROBE_OK;
}

/* A source adds an error of its own to any that stops the flow, so only ours are kept. */
static void
keep_message (Run *run, GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *debug = NULL;
  gboolean is_error = GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR;

  if (!g_str_has_prefix (G_OBJECT_TYPE_NAME (GST_MESSAGE_SRC (message)), "GstCudaVision"))
    return;
  (is_error ? gst_message_parse_error : gst_message_parse_warning) (message, &error, &debug);
  /* GstBaseTransform warns if its first frame arrives while the pipeline shuts down. */
  if (!is_error && g_atomic_int_get (&run->is_stopping)
      && g_str_equal (error->message, "not negotiated"))
    return;
  g_ptr_array_add (is_error ? run->errors : run->warnings,
      g_strdup_printf ("%s\n%s", error->message, debug ? debug : ""));
}

static GstBusSyncReply
on_message (GstBus *bus, GstMessage *message, gpointer run)
{
  static GMutex lock;

  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING)) {
    g_mutex_lock (&lock);
    keep_message (run, message);
    g_mutex_unlock (&lock);
  }
  return GST_BUS_PASS;
}

#define CAPS \
  "video/x-raw,format=NV12,width=" G_STRINGIFY (RUN_WIDTH) ",height=" G_STRINGIFY (RUN_HEIGHT)
#define STILL "videotestsrc pattern=snow num-buffers=1 ! " CAPS

static char *
describe (const RunOptions *options, const char *log_path)
{
  if (options->registers) {
    return g_strdup_printf (STILL
        " ! imagefreeze num-buffers=%d ! cudavisionupload ! " DETECTOR "%s max-features=8 "
        "! cudahomography name=cudahomography min-inliers=4 ! cudavisionoverlay "
        "! cudavisionlog location=\"%s\" ! cudahomography mode=previous min-inliers=4 "
        "! cudastabilize ! cudawarpperspective use-meta=true ! cudavisiondownload "
        "! fakesink name=sink",
        options->n_frames, DETECTOR_IS_SIFT ? "" : " octaves=1", log_path);
  }
  if (options->stitches) {
    return g_strdup_printf (STILL
        " ! imagefreeze num-buffers=%d ! cudavisionupload ! tee name=t ! queue ! cudastitch.sink_0 "
        "t. ! queue ! cudastitch.sink_1 cudastitch name=cudastitch sink_0::matrix=0.6,0,0,0,1,0 "
        "sink_1::matrix=0.6,0,25,0,1,0 ! cudavisiondownload ! " CAPS " ! fakesink name=sink",
        options->n_frames);
  }
  if (options->batches) {
    return g_strdup_printf (STILL
        " ! imagefreeze num-buffers=%d ! cudavisionupload ! cudaredact regions=8,8,30,20 "
        "! tee name=t ! queue ! cudabatch.sink_0 t. ! queue ! cudabatch.sink_1 "
        "cudabatchtensor name=cudabatch width=16 height=16 batch-size=3 ! fakesink name=sink",
        options->n_frames);
  }
  if (options->crops) {
    return g_strdup_printf (STILL
        " ! imagefreeze num-buffers=%d ! cudavisionupload ! cudacroptensor width=16 height=16 "
        "batch-size=2 regions=\"0,0,20,20 9,9,40,30 30,5,8,8\" ! fakesink name=sink",
        options->n_frames);
  }
  if (options->deshakes) {
    return g_strdup_printf (
        "videotestsrc pattern=snow num-buffers=1 "
        "! video/x-raw,format=NV12,width=64,height=64 ! imagefreeze num-buffers=%d "
        "! cudadeshake ! " CAPS " ! fakesink name=sink",
        options->n_frames);
  }
  if (options->sift_only) {
    return g_strdup_printf ("videotestsrc pattern=snow num-buffers=%d ! " CAPS
                            " ! cudavisionupload ! " SIFT
                            " ! cudavisionlog descriptors=true location=\"%s\" ! "
                            "cudavisiondownload ! fakesink name=sink",
        options->n_frames, log_path);
  }
  return g_strdup_printf ("videotestsrc pattern=snow num-buffers=%d ! " CAPS
                          " ! cudavisionupload cuda-device-id=%d ! cudawarpperspective "
                          "matrix=1,0.1,-2,0,1,1.5,0.001,0,1 "
                          "! " DETECT " ! cudavisionoverlay ! cudavisionlog descriptors=true "
                          "location=\"%s\" ! cudavisiondownload ! "
                          "fakesink name=sink",
      options->n_frames, options->device, log_path);
}

/* A sample without features, so that the element has to upload and describe it. */
static void
set_reference (GstElement *pipeline)
{
  g_autoptr (GstElement) matcher = gst_bin_get_by_name (GST_BIN (pipeline), "cudahomography");
  g_autoptr (Rig) source = rig_new_with_source (STILL);
  g_autoptr (GstSample) sample = rig_pull (source, "sink");

  g_signal_emit_by_name (matcher, "set-reference", sample);
}

static void
play (Run *run, const RunOptions *options, const char *log_path)
{
  g_autofree char *description = describe (options, log_path);
  g_auto (GStrv) parts = g_strsplit (description, "! cuda", -1);
  g_autofree char *line = g_strjoinv (options->queues ? "! queue ! cuda" : "! cuda", parts);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, &error);
  fail_if (error, "%s", error ? error->message : "");
  if (options->registers)
    set_reference (pipeline);

  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  Sink sink = { run, options };
  gst_bus_set_sync_handler (bus, on_message, run, NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, read_frame, &sink, NULL);

  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    g_autoptr (GstMessage) last =
        gst_bus_timed_pop_filtered (bus, TIMEOUT, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    fail_unless (last, "the pipeline hangs: %s", run_describe (run));
    run->finished = GST_MESSAGE_TYPE (last) == GST_MESSAGE_EOS;
  }
  g_atomic_int_set (&run->is_stopping, TRUE);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  /* Messages hold their elements, and a pipeline that never left NULL has not dropped them. */
  gst_bus_set_flushing (bus, TRUE);
}

static EmuLive
subtract (EmuLive a, EmuLive b)
{
  return (EmuLive){ a.allocations - b.allocations, a.streams - b.streams, a.events - b.events,
    a.textures - b.textures, a.libraries - b.libraries, a.graphs - b.graphs,
    /* One reference to the context stays for the life of the process. */
    a.retains - CLAMP (a.retains, 0, 1), a.pushes - b.pushes };
}

Run *
run_new (RunOptions options)
{
  Run *run = g_new0 (Run, 1);
  g_autofree char *log_path = NULL;
  EmuStats before = emu_get_stats ();

  run->errors = g_ptr_array_new_with_free_func (g_free);
  run->warnings = g_ptr_array_new_with_free_func (g_free);
  run->frames = g_string_new (NULL);
  fail_unless (g_close (g_file_open_tmp ("cudavision-XXXXXX.jsonl", &log_path, NULL), NULL));

  g_setenv ("GST_CUDA_VISION_BACKEND", options.backend ? options.backend : "cuda", TRUE);
  play (run, &options, log_path);
  fail_unless (g_file_get_contents (log_path, &run->log, NULL, NULL));
  g_unlink (log_path);

  EmuStats after = emu_get_stats ();
  run->leaked = subtract (after.live, before.live);
  fail_if (after.misuses != before.misuses, "the driver was misused: %s", run_describe (run));
  return run;
}

void
run_free (Run *run)
{
  g_ptr_array_unref (run->errors);
  g_ptr_array_unref (run->warnings);
  g_string_free (run->frames, TRUE);
  g_free (run->log);
  g_free (run);
}

gboolean
run_is_prefix (const Run *run, const Run *reference)
{
  return g_str_has_prefix (reference->frames->str, run->frames->str)
      && g_str_has_prefix (reference->log, run->log);
}

gboolean
run_is_equal (const Run *run, const Run *reference)
{
  return g_string_equal (reference->frames, run->frames) && g_str_equal (reference->log, run->log);
}

int
run_count_leaks (const Run *run)
{
  const EmuLive *l = &run->leaked;

  return ABS (l->allocations) + ABS (l->streams) + ABS (l->events) + ABS (l->textures)
      + ABS (l->libraries) + ABS (l->graphs) + ABS (l->retains) + ABS (l->pushes);
}

const char *
run_describe (const Run *run)
{
  static char text[4096];
  g_autoptr (GString) s = g_string_new (NULL);
  const EmuLive *l = &run->leaked;

  g_string_printf (s,
      "%s after %d frames, leaving %d allocations, %d streams, %d events, %d textures, "
      "%d libraries, %d graphs, %d retains and %d pushes",
      run->finished ? "finished" : "stopped", run->n_frames, l->allocations, l->streams, l->events,
      l->textures, l->libraries, l->graphs, l->retains, l->pushes);
  for (guint i = 0; i < run->errors->len; i++)
    g_string_append_printf (s, "\nerror: %s", (char *) run->errors->pdata[i]);
  for (guint i = 0; i < run->warnings->len; i++)
    g_string_append_printf (s, "\nwarning: %s", (char *) run->warnings->pdata[i]);
  g_strlcpy (text, s->str, sizeof text);
  return text;
}
