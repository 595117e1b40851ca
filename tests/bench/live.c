/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many live main pipelines, or stabilisers, in one process. Each first plays alone until it has
 * allocated its memory, and pauses. Then all play, and the frames that count are those due within
 * one window of time. */
#include <sys/resource.h>

#include "tests/bench/clip.h"

#define DEFAULT_CASE "pipeline/live/32x1080p30"
#define CASE_PATTERN "^(pipeline|deshake)/live/([1-9][0-9]{0,2})x1080p30(?:/([1-9][0-9]{0,3})s)?$"
#define DEFAULT_SECONDS 30
#define RATE CLIP_RATE

#define MAX_START_UP (60 * GST_SECOND)
#define WARM_UP (1 * GST_SECOND)
/* A frame that has not come this long after the window has closed counts as dropped. */
#define GRACE (GST_SECOND / 2)

typedef struct {
  GstClock *clock;

  GMutex lock; /* guards the rest */
  GstClockTime opens, closes;
  int arrived, late;
  GstClockTimeDiff worst;
} Tally;

typedef struct {
  Tally *tally;
  GstElement *pipeline;
  gint started; /* atomic; set at the first frame */

  /* For a stabiliser. */
  const Clip *clip;
  int first_frame, n_frames;
} Stream;

/* A frame is late if it leaves after the next one is due. */
static GstPadProbeReturn
note_exit (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stream *stream = data;
  Tally *tally = stream->tally;
  const GstClockTime due = gst_element_get_base_time (stream->pipeline)
      + GST_BUFFER_PTS (GST_PAD_PROBE_INFO_BUFFER (info));
  const GstClockTimeDiff delay = GST_CLOCK_DIFF (due, gst_clock_get_time (tally->clock));
  const gboolean late = delay > GST_SECOND / RATE;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);

  g_atomic_int_set (&stream->started, TRUE);
  if (due >= tally->opens && due < tally->closes) {
    tally->arrived++;
    tally->late += late;
    tally->worst = MAX (tally->worst, delay);
  }
  return GST_PAD_PROBE_OK;
}

static void
sleep_until (GstClock *clock, GstClockTime time)
{
  GstClockID alarm = gst_clock_new_single_shot_id (clock, time);

  gst_clock_id_wait (alarm, NULL);
  gst_clock_id_unref (alarm);
}

/* Of all threads, in the program and in the kernel. */
static double
get_cpu_seconds (void)
{
  struct rusage usage;

  MUST (getrusage (RUSAGE_SELF, &usage) == 0);
  return (double) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
      + (double) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void
check_bus (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

  if (message)
    MUST ((gst_message_parse_error (message, &error, NULL), FALSE));
}

static void
play_first_frame (Stream *stream)
{
  GstClock *clock = stream->tally->clock;
  const GstClockTime deadline = gst_clock_get_time (clock) + MAX_START_UP;

  gst_element_set_state (stream->pipeline, GST_STATE_PLAYING);
  for (; !g_atomic_int_get (&stream->started); g_usleep (500)) {
    check_bus (stream->pipeline);
    MUST (gst_clock_get_time (clock) < deadline);
  }
  gst_element_set_state (stream->pipeline, GST_STATE_PAUSED);
}

static void
feed_frame (GstElement *source, guint length, Stream *stream)
{
  g_autoptr (GstBuffer) frame =
      clip_get_frame (stream->clip, stream->first_frame, stream->n_frames++);
  GstFlowReturn flow;

  g_signal_emit_by_name (source, "push-buffer", frame, &flow);
}

/* clocksync gives the stabiliser each frame of the clip when it is due. */
static GstElement *
deshake_pipeline_new (Bench *bench, Stream *stream)
{
  GstElement *pipeline = parse_pipeline (bench,
      "appsrc name=source is-live=true format=time ! clocksync ! cudadeshake name=down"
      " ! fakesink sync=false");
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstCaps) caps = clip_get_caps (stream->clip);

  g_object_set (source, "caps", caps, NULL);
  g_signal_connect (source, "need-data", G_CALLBACK (feed_frame), stream);
  return pipeline;
}

static void
run_case (Bench *bench, const char *name, int count, int seconds)
{
  const gboolean deshakes = g_str_has_prefix (name, "deshake");
  g_autoptr (GBytes) gray = deshakes ? NULL : load_frame (bench, name, 1920, 1080);
  g_auto (Clip) clip = deshakes ? clip_load_walk (bench, name) : (Clip){ 0 };

  if (!gray && !clip.frames)
    return;

  g_autoptr (GstClock) clock = gst_system_clock_obtain ();
  g_autofree Stream *streams = g_new (Stream, count);
  Tally tally = { clock, .opens = GST_CLOCK_TIME_NONE };

  g_mutex_init (&tally.lock);
  for (Stream *stream = streams; stream < streams + count; stream++) {
    *stream = (Stream){ &tally, .clip = &clip, .first_frame = (int) (stream - streams) };
    stream->pipeline = deshakes
        ? deshake_pipeline_new (bench, stream)
        : main_pipeline_new (bench, gray, (MainSetting){ 1920, 1080, -1, RATE, 400 });
    probe (stream->pipeline, "down", "src", note_exit, stream);
    play_first_frame (stream);
  }

  /* Separate cameras are not in step, so the starts are spread over the time of one frame. */
  const GstClockTime start = gst_clock_get_time (clock);
  for (int i = 0; i < count; i++) {
    sleep_until (clock, start + i * (GST_SECOND / RATE) / count);
    gst_element_set_state (streams[i].pipeline, GST_STATE_PLAYING);
  }

  g_mutex_lock (&tally.lock);
  tally.opens = gst_clock_get_time (clock) + WARM_UP;
  tally.closes = tally.opens + seconds * GST_SECOND;
  g_mutex_unlock (&tally.lock);

  sleep_until (clock, tally.opens);
  const double cpu_before = get_cpu_seconds ();
  sleep_until (clock, tally.closes);
  const double cores = (get_cpu_seconds () - cpu_before) / seconds;
  sleep_until (clock, tally.closes + GRACE);

  g_mutex_lock (&tally.lock);
  report_add (name, (Figures){ (double) tally.worst / GST_USECOND },
      "the slowest frame; %d late and %d dropped in %d s, on %.1f cores", tally.late,
      count * seconds * RATE - tally.arrived, seconds, cores);
  g_mutex_unlock (&tally.lock);

  /* Freeing memory waits for the whole GPU, so all pipelines pause first. */
  for (int i = 0; i < count; i++) {
    check_bus (streams[i].pipeline);
    gst_element_set_state (streams[i].pipeline, GST_STATE_PAUSED);
  }
  for (int i = 0; i < count; i++)
    free_pipeline (streams[i].pipeline);
  g_mutex_clear (&tally.lock);
}

static int
get_number (const GMatchInfo *match, int group, int otherwise)
{
  g_autofree char *digits = g_match_info_fetch (match, group);

  return digits && *digits ? (int) g_ascii_strtoll (digits, NULL, 10) : otherwise;
}

void
bench_live (Bench *bench)
{
  g_autoptr (GRegex) regex = g_regex_new (CASE_PATTERN, 0, 0, NULL);

  if (report_wants (DEFAULT_CASE))
    run_case (bench, DEFAULT_CASE, 32, DEFAULT_SECONDS);
  for (char **name = report_get_selection (); name && *name; name++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (!g_str_equal (*name, DEFAULT_CASE) && g_regex_match (regex, *name, 0, &match))
      run_case (bench, *name, get_number (match, 2, 0), get_number (match, 3, DEFAULT_SECONDS));
  }
}
