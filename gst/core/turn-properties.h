/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties yaw, pitch and roll of a virtual camera. */
#pragma once

#include <glib-object.h>

/* Installs them as the fields of a CuvLensTurn that lies at `offset`. */
void gst_cuda_vision_turn_properties_install (GObjectClass *klass, gsize offset);
