/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that copies between arrays. */
#include "cuda/render/array/items.h"

CUV_DEFINE_STEP_KERNEL (cuv_copy_items, CuvCopyItemsArgs, CUV_ITEM_THREADS)
