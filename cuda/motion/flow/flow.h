/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the motion between two frames of one camera by a fixed sequence of kernels, which the
 * host queues as one graph and need not wait for: a sparse pyramidal Lucas-Kanade optical flow, and
 * a robust fit to it (steps.h). It follows shifts of up to about a sixth of the frame's height. Use
 * it from one thread at a time. */
#pragma once

#include "cuda/motion/align/tally.h"
#include "cuda/motion/flow/local-motion.h"
#include "cuda/runtime/device.h"

typedef struct CuvFlow CuvFlow;

/* All work goes to `stream`, which must outlive the flow. */
CuvFlow *cuv_flow_new (CuvStream *stream);
void cuv_flow_free (CuvFlow *flow);

/* How many times a frame of that size is halved before it is measured. */
int cuv_flow_count_halvings (CuvSize size);

/* Whether the images have the same size and pixel aspect ratio, and are large enough. */
gboolean cuv_flow_suits (const CuvLevels *frame, const CuvLevels *reference);

typedef struct {
  const CuvLevels *frame, *reference;
  CuvMatrix start; /* from the frame to the reference, in square pixels */
  gboolean fits;   /* also fit a motion of the model `motion` */
  CuvMotion motion;
} CuvFlowJob;

/* Kernels that are launched after cuv_flow_begin(), such as those of the frame's pyramid, join the
 * graph, and nothing else may be queued. Always end it with cuv_flow_queue(). `job` is NULL if
 * there is nothing to measure, and `ok` says whether all has succeeded so far. */
gboolean cuv_flow_begin (CuvFlow *flow, GError **error);
gboolean cuv_flow_queue (CuvFlow *flow, const CuvFlowJob *job, gboolean ok, GError **error);

/* Waits for the last job, whose results the next two functions then give. */
gboolean cuv_flow_wait (CuvFlow *flow, GError **error);

/* For a job that `fits`. */
void cuv_flow_get_alignment (const CuvFlow *flow, CuvAlignment *alignment);

/* `halvings` is how many times the frame was halved for the first level of its pyramid. */
void cuv_flow_get_local_motion (const CuvFlow *flow, int halvings, CuvLocalMotion *motion);
