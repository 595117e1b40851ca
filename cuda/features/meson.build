# SPDX-License-Identifier: LGPL-2.1-or-later

cuv_sources += files(
  'detector.c',
  'luma/normalize.c',
  'luma/pyramid.c',
  'mask.c',
  'match/cpu.c',
  'match/gpu.c',
  'match/match.c',
  'rank/ranking.c',
  'sift/gpu.c',
  'sift/sift.c',
)
cuda_kernel_sources += files(
  'luma/normalize.cu',
  'luma/pyramid.cu',
  'match/float.cu',
  'match/pairs.cu',
  'rank/sort.cu',
  'sift/blur.cu',
  'sift/describe.cu',
  'sift/orient.cu',
  'sift/search.cu',
)
if have_surf
  cuv_sources += files(
    'surf/cpu.c',
    'surf/gpu.c',
    'surf/surf.c',
  )
  cuda_kernel_sources += files(
    'surf/describe.cu',
    'surf/detect.cu',
    'surf/integral.cu',
    'surf/orient.cu',
  )
endif
cuv_vector_sources += files('sift/cpu.c')
