/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The devices that arrays are on. Once opened, each stays so for the life of the process. */
#pragma once

#include <gst/gst.h>

#include "cuda/runtime/device.h"

typedef struct {
  CuvDevice *device;
  GstAllocator *allocator;
  GstElement *owner; /* stands in for an element where a port needs one */
} GstCudaVisionArrayDevice;

const GstCudaVisionArrayDevice *gst_cuda_vision_array_device_get (int device_id, GError **error);
