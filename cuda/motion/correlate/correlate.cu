/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that correlate two images over all shifts. */
#include "cuda/motion/correlate/fourier.h"

CUV_DEFINE_STEP_KERNEL (cuv_correlate_field, CuvFieldArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_correlate_rows, CuvFourierArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_correlate_columns, CuvFourierArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_correlate_values, CuvFourierArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_correlate_peaks, CuvFourierArgs, CUV_TEAM_THREADS)
