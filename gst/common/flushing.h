/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* Whether a seek or a stop is waiting for the streaming thread. Long work polls this on its source
 * pad, which is set to flushing before that wait begins. */
static inline gboolean
gst_cuda_vision_pad_is_flushing (GstPad *pad)
{
  GST_OBJECT_LOCK (pad);
  const gboolean is_flushing = GST_PAD_IS_FLUSHING (pad);
  GST_OBJECT_UNLOCK (pad);
  return is_flushing;
}
