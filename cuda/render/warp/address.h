/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plan of a warp serves other frames once its addresses are moved. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"

CUV_INLINE void
cuv_move_address (uint8_t **address, uintptr_t distance)
{
  *address = (uint8_t *) ((uintptr_t) *address + distance); /* NOLINT(performance-no-int-to-ptr) */
}
