/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that copy between arrays, and reduce them to 8 bits. */
#include "cuda/render/array/items.h"
#include "cuda/render/array/levels.h"

CUV_DEFINE_STEP_KERNEL (cuv_copy_items, CuvCopyItemsArgs, CUV_ITEM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_find_row_ranges, CuvRowRangesArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_reduce_to_levels, CuvLevelsArgs, CUV_TEAM_THREADS)
