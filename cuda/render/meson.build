# SPDX-License-Identifier: LGPL-2.1-or-later

cuv_sources += files(
  'deinterlace/deinterlace.c',
  'overlay/overlay.c',
  'stitch/balance.c',
  'stitch/exposure.c',
  'stitch/tables.c',
  'stitch/multiband.c',
  'stitch/seams.c',
  'stitch/stitch.c',
  'warp/gpu-general.c',
  'warp/gpu-planes.c',
  'warp/gpu-resize.c',
  'warp/gpu.c',
  'warp/plan.c',
  'warp/tiling.c',
  'warp/warp.c',
)
cuda_kernel_sources += files(
  'deinterlace/deinterlace.cu',
  'overlay/overlay.cu',
  'stitch/rgba.cu',
  'stitch/steps.cu',
  'stitch/yuv420.cu',
  'warp/general.cu',
  'warp/plain.cu',
  'warp/planes.cu',
  'warp/resize.cu',
  'warp/tone-map.cu',
)
