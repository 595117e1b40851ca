/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a GPU or the CPU, as the environment asks. */
#pragma once

#include <gst/gst.h>

#include "cuda/runtime/device.h"

#define GST_CUDA_VISION_BACKEND_VARIABLE "GST_CUDA_VISION_BACKEND"

gboolean gst_cuda_vision_backend_is_cpu_only (void);

/* If it falls back to the CPU instead of opening GPU `ordinal`, *fallback says why. */
CuvDevice *gst_cuda_vision_backend_open (int ordinal, GError **fallback, GError **error);

/* On the CPU, the stream has as many threads as the environment asks for. */
CuvStream *gst_cuda_vision_backend_new_stream (CuvDevice *device, GError **error);
