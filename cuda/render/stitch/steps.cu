/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of the steps that the CPU back end runs too. */
#include "cuda/render/stitch/bin.h"
#include "cuda/render/stitch/blend.h"
#include "cuda/render/stitch/make-mesh.h"
#include "cuda/render/stitch/probe.h"

CUV_DEFINE_STEP_KERNEL (cuv_stitch_bin, CuvBinArgs, CUV_BIN_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_locate_mesh, CuvStitchMeshArgs, CUV_MESH_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_make_mesh, CuvStitchMeshArgs, CUV_MESH_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_prepare_seams, CuvPrepareSeamsArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_subtract, CuvSubtractArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_subtract_areas, CuvSubtractArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_stitch_reduce, CuvReduceArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_correct, CuvCorrectArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_blend, CuvStitchBlendArgs, CUV_STITCH_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_blend_areas, CuvStitchBlendArgs, CUV_STITCH_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_stitch_probe, CuvProbeArgs, CUV_TEAM_THREADS)
