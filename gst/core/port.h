/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A port is one pad of an element that has a session: the pad's caps and pools, and the copies that
 * bring its frames to and from the device.
 *
 * The functions are for the streaming thread unless they say otherwise. One that replaces *buffer
 * leaves a valid buffer there when it fails. */
#pragma once

#include "cuda/render/deinterlace/deinterlace.h"
#include "gst/core/caps.h"
#include "gst/core/session.h"

typedef struct {
  GstCudaVisionSession *session;
  GstPad *pad; /* NULL for frames that come from no pad, such as an image file's */

  /* What was negotiated. `caps` is NULL until then. */
  GstCaps *caps;
  guint16 peak_nits; /* as in CuvImage */
  GstVideoInfo info;
  GstCudaVisionCapsMemory memory;

  /* Set by the owner of a sink port: importing gives a progressive frame for an interlaced one. */
  gboolean deinterlaces;

  /*< private >*/
  GstBufferPool *device_pool, *export_pool; /* made when first needed */
  gboolean redirects_stream; /* the session may be working on the stream of `export_pool` */
  gboolean applies_crops;    /* upstream may send crop metas, although downstream takes none */
  char *last_refusal;        /* under the element's object lock */
  CuvDeinterlacer deinterlacer;
} GstCudaVisionPort;

void gst_cuda_vision_port_init (
    GstCudaVisionPort *self, GstCudaVisionSession *session, GstPad *pad);

/* Forgets the caps and drops the pools. The port then owns nothing, and may get new caps. */
void gst_cuda_vision_port_clear (GstCudaVisionPort *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionPort, gst_cuda_vision_port_clear)

/* FALSE unless the fixed `caps` describe raw video. */
gboolean gst_cuda_vision_port_set_caps (GstCudaVisionPort *self, GstCaps *caps);

/* Returns a frame on the device for a source pad's caps, with undefined contents. Where possible it
 * is in the memory of those caps, so that `export` need not copy it. */
GstBuffer *gst_cuda_vision_port_acquire (GstCudaVisionPort *self, GError **error);

/* Replaces a frame by a copy in our memory on the session's device. */
gboolean gst_cuda_vision_port_copy (GstCudaVisionPort *self, GstBuffer **buffer, GError **error);

/* Copies only if kernels cannot read the frame where it is. The result may be one of a decoder's
 * few surfaces, so keep it only if the allocation query told upstream how many are kept.
 *
 * With `deinterlaces`, an interlaced frame is replaced by a progressive one, with the same times
 * and metas. That depends on the frame before, so import each frame once, and in order. */
gboolean gst_cuda_vision_port_import (GstCudaVisionPort *self, GstBuffer **buffer, GError **error);

/* Whether a frame that arrived at the port is interlaced, by the caps and its flags. */
gboolean gst_cuda_vision_port_is_interlaced (const GstCudaVisionPort *self, GstBuffer *buffer);

/* Forgets earlier frames, for a flush. A frame that is marked as a discontinuity does so too. */
void gst_cuda_vision_port_reset (GstCudaVisionPort *self);

/* Replaces a frame by a copy in the memory that the port's caps name, unless it can pass on as it
 * is. `origin` is the `memory` of the port at which the frame arrived. */
gboolean gst_cuda_vision_port_export (
    GstCudaVisionPort *self, GstCudaVisionCapsMemory origin, GstBuffer **buffer, GError **error);

/* Whether the port can give frames in nvcodec's memory, as far as is known. Any thread. */
gboolean gst_cuda_vision_port_can_export_to_nvcodec (GstCudaVisionPort *self);

/* Answers upstream's allocation query with the pool from which imports are fastest. */
gboolean gst_cuda_vision_port_propose_allocation (GstCudaVisionPort *self, GstQuery *query);

/* Asks downstream an allocation query that came from upstream, for a source pad whose frames pass
 * on in the same memory. On the device, crop metas are always accepted: if downstream does not take
 * them, export applies them. */
gboolean gst_cuda_vision_port_forward_allocation (GstCudaVisionPort *self, GstQuery *query);

/* Posts the reason if a caps query offers video that `pad` cannot take. It is a warning, since
 * upstream may have something else to offer, and the port gives each once. Other queries are
 * ignored. Any thread. */
void gst_cuda_vision_port_explain_refusal (GstCudaVisionPort *self, GstPad *pad, GstQuery *query);
