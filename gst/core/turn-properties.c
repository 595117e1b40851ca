/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/turn-properties.h"

#include "cuda/lens/view.h"
#include "gst/common/properties.h"

static GParamSpec *
new_angle (const char *name, const char *nick, const char *blurb)
{
  return g_param_spec_double (name, nick, blurb, -360, 360, 0, GST_CUDA_VISION_PARAM_CONTROLLABLE);
}

void
gst_cuda_vision_turn_properties_install (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, offset + offsetof (CuvLensTurn, yaw),
      new_angle ("yaw", "Yaw", "Degrees by which the virtual camera pans to the right"));
  gst_cuda_vision_field_install (klass, offset + offsetof (CuvLensTurn, pitch),
      new_angle ("pitch", "Pitch", "Degrees by which the virtual camera tilts up, after yaw"));
  gst_cuda_vision_field_install (klass, offset + offsetof (CuvLensTurn, roll),
      new_angle ("roll", "Roll",
          "Degrees by which the virtual camera turns clockwise as seen from behind, after yaw and "
          "pitch"));
}
