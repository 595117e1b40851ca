/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug category "cudastitch". Include it last, in place of gst/common/debug.h. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_stitch_debug);
#define GST_CAT_DEFAULT gst_cuda_vision_stitch_debug
