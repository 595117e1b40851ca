# SPDX-License-Identifier: LGPL-2.1-or-later

cuv_sources += files(
  'backend-cpu.c',
  'block.c',
  'copy.c',
  'device.c',
  'graph.c',
  'interrupt.c',
  'pace.c',
  'presence.c',
  'scratch.c',
  'staging.c',
  'timeline.c',
  'workers.c',
)
if have_cuda
  cuv_sources += files(
    'backend-gpu.c',
    'context.c',
    'driver.c',
    'graph-gpu.c',
  )
endif
