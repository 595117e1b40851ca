/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The overlay's kernels. */
#include "cuda/render/overlay/blend.h"
#include "cuda/render/overlay/draw.h"

CUV_DEFINE_STEP_KERNEL (cuv_overlay_draw_keypoints, CuvOverlayArgs, CUV_OVERLAY_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_overlay_draw_lines, CuvOutlineArgs, CUV_OVERLAY_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_overlay_blend_picture, CuvBlendArgs, CUV_BLEND_THREADS)
