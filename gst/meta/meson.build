# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'batch.c',
  'carry.c',
  'custom.c',
  'element-geometry.c',
  'features.c',
  'homography.c',
  'lens-event.c',
  'lens-fields.c',
  'lens.c',
  'motion-query.c',
  'region.c',
  'regions.c',
  'register.c',
  'warp.c',
)
if gst_analytics_dep.found()
  plugin_sources += files('analytics.c')
endif
