/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded stress tests (storms) of every element: changes of state and caps, seeks, and branches
 * that come and go, while two threads set properties. Nothing may fail or hang, and afterwards the
 * pipeline must give the frames that it gave before. CUDAVISION_STORMS="100 200" chooses the seeds
 * of the heavy tests. A new property that is neither a boolean nor an enum needs values in
 * support/meddler.c. */
#include "tests/support/detector.h"
#include "tests/support/every-element.h"
#include "tests/support/meddler.h"
#include "tests/support/suite.h"

#define N_STEPS 40
#define N_MEDDLERS 2
#define N_BRANCHES 3
#define N_COMPARED_FRAMES 4
#define PATIENCE (120 * G_TIME_SPAN_SECOND)

/* The side branches do not slow the main one down. */
#define SIDE_QUEUE "queue max-size-buffers=2 leaky=downstream"

/* A bin that is changed while a sink prerolls can miss the end of that, and stay paused. */
#define SINK "fakesink async=false"

/* videocrop comes before the upload: on device frames, it fails if a flush meets its negotiation.
 */
#define LINE                                                                               \
  "videotestsrc name=source pattern=zone-plate kx2=30 ky2=20 kxy=9 kt=1 "                  \
  "! capsfilter name=input caps-change-mode=delayed ! videocrop name=crop ! " EVERY_UPLOAD \
  " ! " EVERY_FILTER " ! capsfilter name=output caps-change-mode=delayed ! tee name=tee "  \
  "! queue max-size-buffers=2 ! stitch.sink_0 tee. ! queue max-size-buffers=2 ! "          \
  "stitch.sink_1 " EVERY_STITCH " ! " EVERY_DOWNLOAD " ! video/x-raw "                     \
  "! " SINK " name=sink signal-handoffs=true "                                             \
  "tee. ! " SIDE_QUEUE " ! " EVERY_TENSOR " ! " SINK " "                                   \
  "tee. ! " SIDE_QUEUE " ! " EVERY_CROPS " ! " SINK " "                                    \
  "tee. ! " SIDE_QUEUE " ! batch.sink_0 tee. ! " SIDE_QUEUE " ! batch.sink_1 " EVERY_BATCH \
  " ! " SINK

/* Stock elements fail if they are changed in the middle of a negotiation, so that is left to the
 * thread that negotiates. */
typedef struct {
  const char *element, *property, *value;
} Change;

typedef struct Storm Storm;

typedef struct {
  Storm *storm;
  GRand *rand;
  GThread *thread;
} Meddler;

struct Storm {
  GstElement *pipeline;
  GRand *rand;
  GstElement *branches[N_BRANCHES];

  /* A storm either restarts the pipeline or sets invalid values, which are an error at a start. */
  gboolean restarts;

  int frames_in, is_over; /* atomic */
  GAsyncQueue *changes;   /* of Change, for the streaming thread */
};

static GstElement *
peek (Storm *storm, const char *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (storm->pipeline), name);

  return element;
}

static int
pick (Storm *storm, gsize count)
{
  return g_rand_int_range (storm->rand, 0, (int) count);
}

#define PICK(storm, array) ((array)[pick (storm, G_N_ELEMENTS (array))])

/* Failures end the program, since the other threads would outlive the test. Stock elements such as
 * capsfilter and videocrop can fail if they are stopped while they negotiate. */
static void
check_bus (Storm *storm, gboolean has_stopped)
{
  GstMessage *message;

  for (; (message = gst_bus_pop_filtered (GST_ELEMENT_BUS (storm->pipeline), GST_MESSAGE_ERROR));
       gst_message_unref (message)) {
    g_autoptr (GError) error = NULL;
    g_autofree char *debug = NULL;

    gst_message_parse_error (message, &error, &debug);
    if (!has_stopped || g_str_has_prefix (G_OBJECT_TYPE_NAME (message->src), "GstCudaVision"))
      g_error ("error from %s: %s (%s)", GST_MESSAGE_SRC_NAME (message), error->message, debug);
  }
}

static void
let_frames_in (Storm *storm, int count)
{
  const int goal = g_atomic_int_get (&storm->frames_in) + count;
  const gint64 deadline = g_get_monotonic_time () + PATIENCE;

  for (; g_atomic_int_get (&storm->frames_in) < goal; g_usleep (200)) {
    check_bus (storm, FALSE);
    if (g_get_monotonic_time () > deadline)
      g_error ("the frames have stopped");
  }
}

static void
set_state (Storm *storm, GstState state)
{
  check_bus (storm, FALSE);

  const GstStateChangeReturn result = gst_element_set_state (storm->pipeline, state);

  check_bus (storm, state <= GST_STATE_READY);
  g_assert_cmpint (result, !=, GST_STATE_CHANGE_FAILURE);
}

static void
change_state (Storm *storm)
{
  static const GstState states[] = { GST_STATE_PAUSED, GST_STATE_READY, GST_STATE_NULL };

  set_state (storm, storm->restarts ? PICK (storm, states) : GST_STATE_PAUSED);
  set_state (storm, GST_STATE_PLAYING);
}

static void
seek (Storm *storm)
{
  gst_element_seek_simple (
      peek (storm, "source"), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, pick (storm, 10) * GST_SECOND);
}

static void
apply (Storm *storm, const Change *change)
{
  gst_util_set_object_arg (
      G_OBJECT (peek (storm, change->element)), change->property, change->value);
}

/* The first three are the calm settings, which are the baseline. */
static const Change changes[] = {
  { "input", "caps", "video/x-raw,format=NV12,width=96,height=64,framerate=50/1" },
  { "output", "caps", "video/x-raw(ANY)" },
  { "crop", "left", "0" },
  { "input", "caps", "video/x-raw,format=RGBA,width=81,height=55" },
  { "input", "caps", "video/x-raw,format=GRAY8,width=128,height=96" },
  { "input", "caps", "video/x-raw,format=YUY2,width=64,height=48" },
  { "output", "caps", "video/x-raw(ANY),format=BGR" },
  { "output", "caps", "video/x-raw(ANY),width=50,height=70" },
  { "output", "caps", "video/x-raw(ANY),format=I420,width=33,height=1" },
  { "crop", "left", "5" },
  { "crop", "left", "10" },
};

static void
change_caps (Storm *storm)
{
  g_async_queue_push (storm->changes, (gpointer) &PICK (storm, changes));
}

static void
reconfigure (Storm *storm)
{
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (peek (storm, PICK (storm, every_element)), "src");

  gst_pad_send_event (pad, gst_event_new_reconfigure ());
}

static void
remove_branch (Storm *storm, GstElement **branch)
{
  g_autoptr (GstPad) sink = gst_element_get_static_pad (*branch, "sink");
  g_autoptr (GstPad) tee_pad = gst_pad_get_peer (sink);

  gst_element_release_request_pad (peek (storm, "tee"), tee_pad);
  gst_element_set_locked_state (*branch, TRUE);
  gst_element_set_state (*branch, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (storm->pipeline), g_steal_pointer (branch));
}

static void
toggle_branch (Storm *storm)
{
  static const char *const lines[] = { DOWNLOAD, ("cudavisionoverlay ! " DOWNLOAD),
    "cudawarptensor", "cudaredact regions=0,0,50%,50%",
    "cudacroptensor regions=0,0,50%,50% width=8 height=8", "cudawarpperspective matrix=0,1,0,1,0,0",
    "cudavisionlog location=/dev/null", "cudadeshake", "cudadeshake lock=true",
    (DETECTOR " ! cudahomography mode=previous ! cudastabilize look-ahead=0.1") };
  GstElement **branch = &PICK (storm, storm->branches);

  if (*branch) {
    remove_branch (storm, branch);
    return;
  }

  g_autofree char *line = g_strdup_printf (SIDE_QUEUE " ! %s ! " SINK, PICK (storm, lines));

  *branch = gst_parse_bin_from_description (line, TRUE, NULL);
  gst_bin_add (GST_BIN (storm->pipeline), *branch);
  g_assert_cmpint (
      gst_element_set_state (*branch, GST_STATE_PLAYING), !=, GST_STATE_CHANGE_FAILURE);
  g_assert_true (gst_element_link (peek (storm, "tee"), *branch));
}

static gpointer
meddle (gpointer data)
{
  Meddler *self = data;

  for (; !g_atomic_int_get (&self->storm->is_over); g_usleep (500))
    meddler_change_one (GST_BIN (self->storm->pipeline), self->rand, !self->storm->restarts);
  return NULL;
}

static void
rage (Storm *storm)
{
  static void (*const steps[]) (
      Storm *) = { change_state, seek, change_caps, change_caps, reconfigure, toggle_branch };
  Meddler meddlers[N_MEDDLERS];

  for (Meddler *meddler = meddlers; meddler < meddlers + N_MEDDLERS; meddler++) {
    *meddler = (Meddler){ storm, g_rand_new_with_seed (g_rand_int (storm->rand)) };
    meddler->thread = g_thread_new ("meddler", meddle, meddler);
  }
  for (int n = 0; n < N_STEPS; n++) {
    PICK (storm, steps) (storm);
    let_frames_in (storm, pick (storm, 4));
  }

  g_atomic_int_set (&storm->is_over, TRUE);
  for (Meddler *meddler = meddlers; meddler < meddlers + N_MEDDLERS; meddler++) {
    g_thread_join (meddler->thread);
    g_rand_free (meddler->rand);
  }
}

static GstPadProbeReturn
admit_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Storm *storm = data;
  const Change *change;

  while ((change = g_async_queue_try_pop (storm->changes)))
    apply (storm, change);
  g_atomic_int_inc (&storm->frames_in);
  return GST_PAD_PROBE_OK;
}

static void
record_checksum (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer checksums)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  g_autoptr (Frame) frame = frame_new_from_sample (sample);
  const Channel *luma = &frame->channel[0];

  g_async_queue_push (checksums,
      g_compute_checksum_for_data (G_CHECKSUM_MD5, (const guchar *) luma->values,
          sizeof *luma->values * luma->width * luma->height));
}

/* Starts the pipeline afresh with calm settings, and returns the checksums of its first frames. */
static char *
start_calmly (Storm *storm)
{
  g_autoptr (GAsyncQueue) checksums = g_async_queue_new_full (g_free);
  GString *all = g_string_new (NULL);

  set_state (storm, GST_STATE_NULL);
  meddler_calm_all (GST_BIN (storm->pipeline));
  while (g_async_queue_try_pop (storm->changes))
    continue;
  for (int i = 0; i < 3; i++)
    apply (storm, &changes[i]);

  const gulong handler =
      g_signal_connect_data (peek (storm, "sink"), "handoff", G_CALLBACK (record_checksum),
          g_async_queue_ref (checksums), (GClosureNotify) (GCallback) g_async_queue_unref, 0);

  set_state (storm, GST_STATE_PLAYING);
  for (int n = 0; n < N_COMPARED_FRAMES; n++) {
    while (g_async_queue_length (checksums) == 0)
      let_frames_in (storm, 1);

    g_autofree char *checksum = g_async_queue_pop (checksums);
    g_string_append (all, checksum);
  }
  g_signal_handler_disconnect (peek (storm, "sink"), handler);
  return g_string_free (all, FALSE);
}

GST_START_TEST (test_storm)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (LINE, NULL));
  g_autoptr (GAsyncQueue) queue = g_async_queue_new ();
  Storm storm = { pipeline, rand, .restarts = __i__ % 2 == 0, .changes = queue };
  g_autoptr (GstPad) entrance = gst_element_get_static_pad (peek (&storm, "upload"), "sink");

  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  gst_pad_add_probe (entrance, GST_PAD_PROBE_TYPE_BUFFER, admit_frame, &storm, NULL);

  g_autofree char *before = start_calmly (&storm);
  rage (&storm);
  g_autofree char *after = start_calmly (&storm);

  set_state (&storm, GST_STATE_NULL);
  gst_bus_set_flushing (GST_ELEMENT_BUS (pipeline), TRUE);
  fail_unless_equals_string (after, before);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  const char *requested = g_getenv ("CUDAVISION_STORMS");
  char *rest = NULL;
  const int first = requested ? (int) g_ascii_strtoll (requested, &rest, 10) : 2;
  const int last = requested ? (int) g_ascii_strtoll (rest, NULL, 10) : 19;

  suite_require_elements ((const char *[]){ "videocrop", NULL });
  tcase_add_loop_test (quick, test_storm, 0, 2);
  tcase_add_loop_test (heavy, test_storm, first, MAX (first, last) + 1);
}
