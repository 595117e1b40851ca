# SPDX-License-Identifier: LGPL-2.1-or-later

bench_fatbin = custom_target('bench.fatbin',
  input: 'kernels.cu',
  output: 'bench.fatbin',
  command: [nvcc, '-fatbin', nvcc_args, '-o', '@OUTPUT@', '@INPUT@'])

executable('cudavision-bench',
  'batch.c', 'calibration.c', 'crowd.c', 'everyday.c', 'features.c', 'frames.c', 'interlaced.c',
  'main.c', 'npp.c', 'nvcodec.c', 'pipeline.c', 'report.c',
  'sift.c', 'stitch.c', 'stitch-pipeline.c', 'timing.c', 'transfers.c', 'warp.c',
  have_surf ? ['clip.c', 'host.c', 'live.c', 'main-pipeline.c', 'matching.c', 'registration.c', 'search.c',
    'stabilize.c', 'surf.c', 'tracking.c'] : [],
  custom_target('bench-fatbin.c',
    input: bench_fatbin,
    output: 'bench-fatbin.c',
    capture: true,
    command: [bin2c, '--const', '--type', 'longlong', '--name', 'bench_fatbin', '@INPUT@']),
  vcs_tag(input: 'commit.h.in', output: 'commit.h',
    command: ['git', 'describe', '--always', '--dirty']),
  dependencies: [picture_dep, dependency('gstreamer-check-1.0')])
