/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each driver call that a run makes is made to fail in turn. */
#include "check/run.h"
#include "cuda/runtime/driver.h"
#include "cuda/runtime/timeline.h"
#include "tests/support/suite.h"

#include <string.h>

#define N_FRAMES 2

#define NAME(function) #function,
static const char *const functions[] = { CUV_DRIVER_FUNCTIONS (NAME) };

/* Freeing something takes these calls, and by then there may be nobody to tell of a failure. */
static gboolean
may_be_clean_up (const char *function)
{
  return g_regex_match_simple (
      "Free|Destroy|Unload|Release|Query|Synchronize|Current", function, 0, 0);
}

static void
check_fault (RunOptions options, const Run *reference, const char *function, guint64 nth,
    CUresult result, EmuFaultKind kind)
{
  const char *result_name;

  cuGetErrorName (result, &result_name);
  emu_fail_call (function, nth, result, kind);
  g_autoptr (Run) run = run_new (options);
  gboolean struck = emu_get_failed_call () != NULL;
  emu_clear_fault ();

#define EXPECT(condition)                                                                 \
  fail_unless (condition, "%s at call %d of %s, expected %s: %s", result_name, (int) nth, \
      function, #condition, run_describe (run))

  EXPECT (struck);
  EXPECT (run->warnings->len == 0);
  EXPECT (run_is_prefix (run, reference));
  if (run->finished && run->errors->len == 0) {
    EXPECT (may_be_clean_up (function));
    EXPECT (run_is_equal (run, reference));
  } else {
    EXPECT (run->errors->len == 1);
    EXPECT (strstr (run->errors->pdata[0], result_name));
    /* If the device is lost during clean-up, the error names the next call instead. */
    EXPECT (strstr (run->errors->pdata[0], function)
        || (kind == EMU_FAULT_STICKY && may_be_clean_up (function)));
  }
  /* An object cannot be freed if its context cannot be made current. A real driver frees it with
   * the context. */
  const int lost = run->leaked.events == CUV_TIMELINE_EVENTS + 1 ? run->leaked.events : 1;
  EXPECT (run_count_leaks (run) <= (g_str_equal (function, "cuCtxPushCurrent") ? lost : 0));
  EXPECT (run->leaked.retains == 0 && run->leaked.pushes == 0);
}

static void
sweep_run (RunOptions options, const char *function, CUresult result, EmuFaultKind kind)
{
  /* The first run in a process also opens the driver. */
  run_free (run_new ((RunOptions){ .n_frames = 1 }));

  guint64 before = emu_count_calls (function);
  g_autoptr (Run) reference = run_new (options);
  guint64 n_calls = emu_count_calls (function) - before;

  fail_unless (reference->finished, "%s", run_describe (reference));
  fail_if (options.registers && !strstr (reference->log, "\"valid\":true"), "%s", reference->log);
  fail_if (options.sift_only && strstr (reference->log, "\"keypoints\":[]"), "%s", reference->log);

  /* One loop makes all of a stream's events, so a few of its calls stand for the rest. */
  const gboolean is_loop = g_regex_match_simple ("^cuEvent(Create|Destroy)", function, 0, 0);

  for (guint64 nth = 1; nth <= n_calls; nth += is_loop ? CUV_TIMELINE_EVENTS / 2 : 1)
    check_fault (options, reference, function, nth, result, kind);
}

static void
sweep (const char *function, CUresult result, EmuFaultKind kind)
{
  sweep_run ((RunOptions){ .n_frames = N_FRAMES }, function, result, kind);
  if (!strstr (function, "Current")) {
    sweep_run ((RunOptions){ .n_frames = 1, .stitches = TRUE }, function, result, kind);
    sweep_run ((RunOptions){ .n_frames = 1, .batches = TRUE }, function, result, kind);
    sweep_run ((RunOptions){ .n_frames = 1, .crops = TRUE }, function, result, kind);
  }
  /* The fourth frame is the first to update a graph. */
  if (strstr (function, "Graph") || (kind == EMU_FAULT_ONCE && strstr (function, "Alloc")))
    sweep_run ((RunOptions){ .n_frames = 4, .deshakes = TRUE }, function, result, kind);
  /* Matching is slow on the emulator, and shared code handles a lost device or context. */
  if (kind == EMU_FAULT_ONCE && !strstr (function, "Current")) {
    sweep_run ((RunOptions){ .n_frames = 1, .registers = TRUE }, function, result, kind);
    sweep_run ((RunOptions){ .n_frames = 1, .sift_only = TRUE }, function, result, kind);
  }
}

GST_START_TEST (test_out_of_memory)
{
  sweep (functions[__i__], CUDA_ERROR_OUT_OF_MEMORY, EMU_FAULT_ONCE);
}
GST_END_TEST;

GST_START_TEST (test_failed_launch)
{
  sweep ("cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, EMU_FAULT_ONCE);
}
GST_END_TEST;

GST_START_TEST (test_lost_device)
{
  sweep (functions[__i__], CUDA_ERROR_LAUNCH_FAILED, EMU_FAULT_STICKY);
}
GST_END_TEST;

GST_START_TEST (test_device_lost_under_many_threads)
{
  for (guint64 nth = 1; nth <= 40; nth += 3) {
    emu_fail_call ("cuLaunchKernel", nth, CUDA_ERROR_LAUNCH_FAILED, EMU_FAULT_STICKY);
    g_autoptr (Run) run = run_new ((RunOptions){ .n_frames = 50, .queues = TRUE });
    emu_clear_fault ();

    fail_unless (run->errors->len == 1 && strstr (run->errors->pdata[0], "LAUNCH_FAILED"), "%s",
        run_describe (run));
    fail_unless (run_count_leaks (run) == 0, "%s", run_describe (run));
  }
}
GST_END_TEST;

static char *
pop_error_of (GstElement *pipeline, const char *element)
{
  GstMessage *message;
  char *text = NULL;

  while (!text
      && (message = gst_bus_timed_pop_filtered (
              GST_ELEMENT_BUS (pipeline), 10 * GST_SECOND, GST_MESSAGE_ERROR))) {
    g_autoptr (GError) error = NULL;

    gst_message_parse_error (message, &error, NULL);
    if (g_str_equal (GST_MESSAGE_SRC_NAME (message), element))
      text = g_strdup (error->message);
    gst_message_unref (message);
  }
  fail_unless (text, "%s posted no error", element);
  return text;
}

GST_START_TEST (test_a_bad_setting_does_not_hide_a_later_fault)
{
  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "videotestsrc ! cudavisionupload ! cudawarpperspective name=bad"
      " src-quad=\"0,0 100%,0 10,10 0,100%\" ! fakesink async=false"
      " videotestsrc is-live=true ! cudavisionupload ! cudawarpperspective name=good ! fakesink"
      " async=false",
      NULL);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autofree char *setting = pop_error_of (pipeline, "bad");
  emu_fail_call ("cuLaunchKernel", 1, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, EMU_FAULT_ONCE);
  g_autofree char *fault = pop_error_of (pipeline, "good");
  gst_element_set_state (pipeline, GST_STATE_NULL);
  emu_clear_fault ();

  fail_unless (strstr (setting, "src-quad") && strstr (fault, "cuLaunchKernel"));
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_out_of_memory, 0, G_N_ELEMENTS (functions));
  tcase_add_test (quick, test_failed_launch);
  tcase_add_test (quick, test_a_bad_setting_does_not_hide_a_later_fault);
  tcase_add_test (quick, test_device_lost_under_many_threads);
  tcase_add_loop_test (quick, test_lost_device, 0, G_N_ELEMENTS (functions));
}
