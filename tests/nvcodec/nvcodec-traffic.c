/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the bytes that cross the bus, with NVIDIA's profiling library, which sees the copies of
 * every library in the process. */
#include <gmodule.h>
#include <math.h>
#include <string.h>

#include "tests/support/detector.h"
#include "tests/support/nvcodec.h"
#include "tests/support/suite.h"

#define N_FRAMES 20
/* Its rows need no padding in either plugin's memory. */
#define SOURCE \
  "videotestsrc pattern=snow num-buffers=%d ! video/x-raw,format=NV12,width=1024,height=576"
#define FRAME_BYTES (1024 * 576 * 1.5)
#define DECODE "filesrc location=" DATA_DIR "/pattern.h264 ! h264parse ! nvh264dec"
#define THEIRS "video/x-raw(memory:CUDAMemory)"
#define DECODED_FRAMES 40
#define DECODED_BYTES (320 * 240 * 1.5)
#define RECORD_BUFFER_BYTES (1 << 20)

#define FILTERS "cudawarpperspective ! " DETECTOR " ! cudavisionoverlay"

/* CUPTI's numbers, and the start of its record of a copy, which all its versions share. */
enum { ACTIVITY_MEMCPY = 1 };
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 8, PEER_TO_PEER = 10 };

typedef struct {
  guint32 kind;
  guint8 direction, source_kind, destination_kind, flags;
  guint64 bytes;
} Record;

static int (*register_callbacks) (gpointer requested, gpointer completed);
static int (*enable) (int kind);
static int (*flush_all) (guint32 flags);
static int (*next_record) (guint8 *buffer, size_t size, Record **record);

static guint64 bytes_moved[256]; /* by direction */

static void
provide_buffer (guint8 **buffer, size_t *size, size_t *max_records)
{
  *buffer = g_malloc (RECORD_BUFFER_BYTES);
  *size = RECORD_BUFFER_BYTES;
  *max_records = 0;
}

static void
read_buffer (gpointer context, guint32 stream, guint8 *buffer, size_t size, size_t filled)
{
  for (Record *record = NULL; next_record (buffer, filled, &record) == 0;) {
    if (record->kind == ACTIVITY_MEMCPY)
      bytes_moved[record->direction] += record->bytes;
  }
  g_free (buffer);
}

static void
start_counting (void)
{
  GModule *module = g_module_open ("libcupti.so", G_MODULE_BIND_LAZY);

  if (!module)
    module = g_module_open ("/usr/local/cuda/lib64/libcupti.so", G_MODULE_BIND_LAZY);
  if (!module
      || !g_module_symbol (
          module, "cuptiActivityRegisterCallbacks", (gpointer *) &register_callbacks)
      || !g_module_symbol (module, "cuptiActivityEnable", (gpointer *) &enable)
      || !g_module_symbol (module, "cuptiActivityFlushAll", (gpointer *) &flush_all)
      || !g_module_symbol (module, "cuptiActivityGetNextRecord", (gpointer *) &next_record))
    suite_skip ("libcupti is not installed");
  if (register_callbacks (provide_buffer, read_buffer) != 0 || enable (ACTIVITY_MEMCPY) != 0)
    suite_skip ("CUPTI cannot trace this process");
}

static void
reset_counts (void)
{
  flush_all (0);
  memset (bytes_moved, 0, sizeof bytes_moved);
}

/* Takes the rig. */
static void
finish_counts (Rig *rig)
{
  flush_all (0);
  rig_free (rig);
  flush_all (0);
}

/* Takes the rig, and reads all its frames. Returns the copies on the device for each frame. */
static double
assert_traffic (Rig *rig, int frames, double frame_bytes, double uploads)
{
  g_autofree char *description = g_strdup (rig->description);

  reset_counts ();
  for (int n = 0; n < frames; n++)
    frame_free (rig_pull_frame (rig));
  finish_counts (rig);

  const double up = (double) bytes_moved[HOST_TO_DEVICE] / frame_bytes / frames;
  const double down = (double) bytes_moved[DEVICE_TO_HOST] / frame_bytes / frames;
  g_print ("%.3f uploads and %.3f downloads a frame: %s\n", up, down, description);
  /* A decoder sends its bitstream and tables. */
  fail_unless (fabs (up - uploads) < (uploads > 0 ? 0.01 : 0.5) && fabs (down - 1) < 0.01);
  return (double) (bytes_moved[DEVICE_TO_DEVICE] + bytes_moved[PEER_TO_PEER]) / frame_bytes
      / frames;
}

GST_START_TEST (test_one_upload_and_one_download)
{
  const struct Mix *mix = &nvcodec_mixes[__i__];

  assert_traffic (rig_new_with_source (SOURCE " ! %s ! " FILTERS " ! %s ! video/x-raw", N_FRAMES,
                      mix->upload, mix->download),
      N_FRAMES, FRAME_BYTES, 1);
}
GST_END_TEST;

GST_START_TEST (test_decoded_frames_are_not_uploaded)
{
  assert_traffic (rig_new_with_source (DECODE " ! " FILTERS " ! " DOWNLOAD " ! video/x-raw"),
      DECODED_FRAMES, DECODED_BYTES, 0);
}
GST_END_TEST;

static const char *const in_place_filters[] = {
  "cudawarpperspective",
  DETECTOR " ! cudavisionoverlay",
};

GST_START_TEST (test_their_frames_are_not_copied)
{
  const double copies = assert_traffic (
      rig_new_with_source (SOURCE " ! " THEIR_UPLOAD " ! %s ! " THEIR_DOWNLOAD " ! video/x-raw",
          N_FRAMES, in_place_filters[__i__]),
      N_FRAMES, FRAME_BYTES, 1);

  fail_unless (copies == 0, "%.3f copies a frame", copies);
}
GST_END_TEST;

/* The decoder may copy each frame out of its surface, and nothing else may copy. */
GST_START_TEST (test_decodebin_gets_our_context)
{
  g_autoptr (GstPluginFeature) decoder =
      gst_registry_lookup_feature (gst_registry_get (), "nvh264dec");

  gst_plugin_feature_set_rank (decoder, GST_RANK_PRIMARY + 100);

  const double copies = assert_traffic (
      rig_new_with_source (
          "filesrc location=" DATA_DIR "/pattern.h264 ! decodebin ! cudawarpperspective ! " DOWNLOAD
          " ! video/x-raw"),
      DECODED_FRAMES, DECODED_BYTES, 0);

  fail_unless (copies < 1.5, "%.3f copies a frame", copies);
}
GST_END_TEST;

/* Returns the bytes that are copied on the device while two decoders feed `element`. */
static guint64
count_copies_into (const char *element, int n_outputs)
{
  Rig *rig = rig_new_with_source (
      DECODE " ! " THEIRS " ! e.sink_0 " DECODE " ! " THEIRS " ! e.sink_1 %s name=e", element);

  reset_counts ();
  for (int n = 0; n < n_outputs; n++)
    gst_sample_unref (rig_pull (rig, "sink"));
  finish_counts (rig);
  fail_unless (bytes_moved[DEVICE_TO_HOST] < DECODED_BYTES);
  return bytes_moved[DEVICE_TO_DEVICE] + bytes_moved[PEER_TO_PEER];
}

/* A funnel shows what the decoders copy by themselves. */
GST_START_TEST (test_batch_copies_no_decoded_frame)
{
  const guint64 by_decoders = count_copies_into ("funnel", 2 * DECODED_FRAMES);
  const guint64 in_all = count_copies_into ("cudabatchtensor width=64 height=64", DECODED_FRAMES);

  fail_unless (in_all < by_decoders + DECODED_BYTES, "%.1f frames are copied",
      (double) (in_all - by_decoders) / DECODED_BYTES);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  nvcodec_require ("nvh264dec");
  start_counting ();
  tcase_add_loop_test (quick, test_one_upload_and_one_download, 0, N_MIXES);
  tcase_add_test (quick, test_decoded_frames_are_not_uploaded);
  tcase_add_loop_test (quick, test_their_frames_are_not_copied, 0, G_N_ELEMENTS (in_place_filters));
  tcase_add_test (quick, test_batch_copies_no_decoded_frame);
  tcase_add_test (quick, test_decodebin_gets_our_context);
}
