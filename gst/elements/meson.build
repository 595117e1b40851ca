# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'batch/batch.c',
  'batch/collector.c',
  'crop.c',
  'deshake.c',
  'log/line-file.c',
  'log/log.c',
  'overlay/composition.c',
  'overlay/overlay.c',
  'redact.c',
  'sift.c',
  'transfer.c',
)
if have_surf
  plugin_sources += files('surf.c')
endif
subdir('homography')
subdir('lens')
subdir('stabilize')
subdir('stitch')
subdir('warp')
