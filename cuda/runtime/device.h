/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device is one GPU in its primary context, or the CPU standing in for one. A stream is a queue
 * of work on a device.
 *
 * A device may be used from any thread, and a stream from one thread at a time. No function under
 * cuda/ needs a CUDA context to be current, and none changes which context is current. */
#pragma once

#include "cuda/common/error.h"
#include "cuda/runtime/interrupt.h"
#include "cuda/runtime/types.h"

/* Both return a new reference. While a device is open, opening it again gives the same pointer. */
CuvDevice *cuv_device_open_cuda (int ordinal, GError **error);
CuvDevice *cuv_device_open_cpu (void);

CuvDevice *cuv_device_ref (CuvDevice *device);
void cuv_device_unref (CuvDevice *device);

/* Keeps the GPU's context for the life of the process, as the CUDA runtime does. Creating one takes
 * a third of a second, which every restart of a pipeline would otherwise pay. */
void cuv_device_keep_context (CuvDevice *device);

gboolean cuv_device_is_cuda (const CuvDevice *device);
int cuv_device_get_ordinal (const CuvDevice *device); /* 0 for the CPU */
const char *cuv_device_get_name (const CuvDevice *device);
gpointer cuv_device_get_context (const CuvDevice *device); /* a CUcontext, or NULL for the CPU */

/* A stream keeps its device alive. Freeing it waits for its work. */
CuvStream *cuv_stream_new (CuvDevice *device, GError **error);
void cuv_stream_free (CuvStream *stream);
CuvDevice *cuv_stream_get_device (const CuvStream *stream);

/* Wraps a CUstream that the caller owns in the device's context, or CUV_ALL_STREAMS. The latter
 * only orders work. Freeing the result neither waits nor destroys the handle. The CPU back end
 * ignores the handle. */
CuvStream *cuv_stream_borrow (CuvDevice *device, gpointer handle);

/* These order `stream` against a CUstream that the caller owns in the device's context, without a
 * wait on the CPU. After follow, new work on `stream` runs after what is now queued on `handle`.
 * After lead, it is the other way round. They are free if `stream` is redirected to `handle`. */
gboolean cuv_stream_follow (CuvStream *stream, gpointer handle, GError **error);
gboolean cuv_stream_lead (CuvStream *stream, gpointer handle, GError **error);

/* Queues all later work on such a CUstream, after the work so far. NULL goes back to the stream's
 * own, which must happen before either is destroyed. It takes effect even if it fails. */
gboolean cuv_stream_redirect (CuvStream *stream, gpointer handle, GError **error);

/* Blocks until the work queued so far is done. Failures of that work are reported here. */
gboolean cuv_stream_wait (CuvStream *stream, GError **error);

/* From now on, scratch memory on the device (scratch.h) comes from `lend`, and stays the lender's.
 * `lend` gives aligned memory, or NULL after it has set the error of the call that needs it. */
void cuv_stream_set_lender (CuvStream *stream, CuvLendFunc lend, gpointer lender);

#define CUV_MAX_CPU_THREADS 256

/* Sets how many threads share the stream's work on the CPU back end, from 1 to that limit. It
 * starts as one for each core. Results do not depend on it. */
void cuv_stream_set_cpu_threads (CuvStream *stream, guint threads);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvDevice, cuv_device_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvStream, cuv_stream_free)
