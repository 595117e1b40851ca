/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of a pipeline with many elements in it, from NULL to the end of the stream and back. */
#pragma once

#include "emulator.h"

#include <gst/check/gstcheck.h>

#define RUN_WIDTH 64
#define RUN_HEIGHT 48
#define RUN_FRAME_BYTES (RUN_WIDTH * RUN_HEIGHT * 3 / 2)

typedef struct {
  const char *backend; /* "cuda" if NULL */
  int n_frames;
  int device; /* for the upload's cuda-device-id; the others follow it */
  /* Called in the streaming thread once the sink has read a frame, counting from 1. */
  void (*after_frame) (int frame);
  gboolean queues;    /* gives each element a thread of its own */
  gboolean registers; /* runs the elements of registration on a still picture */
  gboolean sift_only; /* runs cudasift and the log, and nothing else */
  gboolean stitches;  /* runs cudastitch on two cameras that overlap */
  gboolean batches;   /* runs cudaredact, and then cudabatchtensor on two cameras */
  gboolean crops;     /* runs cudacroptensor */
  gboolean deshakes;  /* runs cudadeshake */
} RunOptions;

typedef struct {
  /* What the plugin's elements posted, each as its text and its debug text on two lines. */
  GPtrArray *errors, *warnings;
  gboolean is_stopping;
  gboolean finished; /* the stream ended without an error from any element */
  GString *frames;   /* a line for each frame at the sink, with the checksum of its pixels */
  char *log;
  int n_frames;
  EmuLive leaked;
} Run;

/* Fails the test if the pipeline hangs or misuses the driver. */
Run *run_new (RunOptions options);
void run_free (Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)

/* Whether all that `run` put out is the start of what `reference` did. */
gboolean run_is_prefix (const Run *run, const Run *reference);
gboolean run_is_equal (const Run *run, const Run *reference);

/* The number of driver objects that the run left behind. */
int run_count_leaks (const Run *run);

/* For the message of a failed test. The string lasts until the next call. */
const char *run_describe (const Run *run);
