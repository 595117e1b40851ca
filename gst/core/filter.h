/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionFilter is the base class of every element with one input, one output and a device.
 *
 * It opens the device, negotiates the memory, posts errors, and brings each output frame to the
 * memory that the source caps name. A subclass sets `pixels` and the hooks below. It overrides none
 * of GstBaseTransform's functions. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "cuda/geometry/coordinates.h"
#include "gst/common/bad-frames.h"
#include "gst/common/properties.h"
#include "gst/core/live.h"
#include "gst/core/port.h"

#define GST_TYPE_CUDA_VISION_FILTER (gst_cuda_vision_filter_get_type ())
#define GST_CUDA_VISION_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CUDA_VISION_FILTER, GstCudaVisionFilter)
#define GST_CUDA_VISION_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CUDA_VISION_FILTER, GstCudaVisionFilterClass)
#define GST_CUDA_VISION_FILTER_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CUDA_VISION_FILTER, GstCudaVisionFilterClass)

/* `process` returns this to drop a frame. Downstream gets a gap event in its place. */
#define GST_CUDA_VISION_FLOW_DROPPED GST_BASE_TRANSFORM_FLOW_DROPPED

/* What an element does with the pixels, which decides the caps that its two pads can have. */
typedef enum {
  GST_CUDA_VISION_PIXELS_NONE,      /* frames stay in the memory that they arrive in */
  GST_CUDA_VISION_PIXELS_READ,      /* frames may change memory, or pass on as they are */
  GST_CUDA_VISION_PIXELS_WRITE,     /* frames are changed on the device, HDR perhaps to SDR */
  GST_CUDA_VISION_PIXELS_NEW_FRAME, /* the output is a new frame of any size and format */
} GstCudaVisionPixels;

typedef struct {
  GstBaseTransform parent;

  /* The subclass sets this in its instance init. */
  GstCudaVisionPixels pixels;

  GstCudaVisionSession session;
  GstCudaVisionPort in, out;
  GstCudaVisionLive live;

  /*< private >*/
  GstClockTime latency; /* under the object lock */
  GstCudaVisionBadFrames bad_frames;
} GstCudaVisionFilter;

/* Every hook is optional. One that fails sets `error`, and the base class posts it. For a frame, it
 * may instead drop that frame: see bad-frames.h. */
typedef struct {
  GstBaseTransformClass parent_class;

  /* The memory for the output, if downstream accepts it. 0 stands for the input's memory. */
  GstCudaVisionCapsMemory preferred_memory;

  /* The element blends overlay compositions, so upstream may attach them. Set it before adding the
   * pads. */
  gboolean takes_compositions;

  /* `start` runs with the device open, but must allocate nothing on it: the GPU is final only from
   * the first caps on. `stop` runs before the device closes. It also runs when starting has failed,
   * perhaps before there was a device or a call of `start`. */
  gboolean (*start) (GstCudaVisionFilter *filter, GError **error);
  void (*stop) (GstCudaVisionFilter *filter);

  /* Forgets earlier frames, and frees any that are held. It runs after a flush, and not when the
   * element stops. */
  void (*reset) (GstCudaVisionFilter *filter);

  /* Narrows the choices for the output's caps, with PIXELS_NEW_FRAME. Fields that it leaves open
   * follow `input`. The port `in` still has its old caps. */
  void (*fixate) (GstCudaVisionFilter *filter, const GstCaps *input, GstCaps **choices);

  /* Set this if the output is not video. The element then needs PIXELS_NEW_FRAME and its own source
   * template. `fixate` then chooses video caps for the port `out`, regardless of downstream. This
   * returns the fixed caps of the source pad for that choice. Buffers pass on as `process` gives
   * them. */
  GstCaps *(*describe_output) (GstCudaVisionFilter *filter);

  /* Runs when both ports have new caps. */
  void (*configure) (GstCudaVisionFilter *filter);

  /* Works on one frame, which may be in any memory and need not be writable. It may replace *buffer
   * by a frame in any memory, or take it and leave NULL in order to hold it back. It returns
   * GST_FLOW_ERROR exactly when it sets `error`. The frame's visible region has been checked. */
  GstFlowReturn (*process) (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error);

  /* Sets *buffer to the oldest held frame if that is due, and otherwise leaves it NULL. It is
   * called after `process` until it gives no more. With `all`, every frame is due: an event such as
   * EOS, new caps or a new segment is waiting behind them. */
  GstFlowReturn (*drain) (
      GstCudaVisionFilter *filter, gboolean all, GstBuffer **buffer, GError **error);

  /* Runs for a gap in the input, whose `duration` may be unknown. Return TRUE to keep holding
   * frames and discard the gap. Otherwise all held frames are drained before it is sent on. */
  gboolean (*bridge_gap) (GstCudaVisionFilter *filter, GstClockTime duration);

  /* Sees each event from upstream before it is passed on, and may replace it. */
  void (*edit_event) (GstCudaVisionFilter *filter, GstEvent **event);

  /* Sees each query from upstream, and returns TRUE if it has answered. It runs in any thread. */
  gboolean (*answer_query) (GstCudaVisionFilter *filter, GstQuery *query);

  /* Moves a pointer's position from the output to the input. FALSE discards the navigation event.
   * It runs in any thread. */
  gboolean (*map_pointer) (GstCudaVisionFilter *filter, CuvPoint *position);
} GstCudaVisionFilterClass;

GType gst_cuda_vision_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionFilter, gst_object_unref)

/* Adds both pad templates. Takes `caps`, which come from caps.h. */
void gst_cuda_vision_filter_class_add_pads (GstCudaVisionFilterClass *klass, GstCaps *caps);

/* For an element with a source template of its own. The caller keeps `caps`. */
void gst_cuda_vision_filter_class_add_sink_pad (GstCudaVisionFilterClass *klass, GstCaps *caps);

/* With PIXELS_WRITE: makes *buffer a writable frame on the device, in the colours of the port
 * `out`.
 */
gboolean gst_cuda_vision_filter_import_for_writing (
    GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error);

/* Declares for how long the element holds frames back, which the base class adds to the answers of
 * latency queries. Upstream may have few buffers, so hold copies: see gst_cuda_vision_port_copy().
 */
void gst_cuda_vision_filter_set_latency (GstCudaVisionFilter *filter, GstClockTime latency);

/* Negotiates the output again, from within `process`, so that `fixate` can choose anew. */
GstFlowReturn gst_cuda_vision_filter_renegotiate (GstCudaVisionFilter *filter);

/* Posts `fields`, which it takes, with the frame's times as an element message. */
void gst_cuda_vision_filter_post_message (
    GstCudaVisionFilter *filter, GstBuffer *buffer, GstStructure *fields);

/* A `before_transform` function, also for elements of other base classes. */
void gst_cuda_vision_sync_controlled_properties (GstBaseTransform *trans, GstBuffer *buffer);

/* The result of `process` for work that either succeeded or set an error. */
static inline GstFlowReturn
gst_cuda_vision_flow_from_result (gboolean ok)
{
  return ok ? GST_FLOW_OK : GST_FLOW_ERROR;
}
