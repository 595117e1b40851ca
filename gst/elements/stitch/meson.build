# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'calibrator.c',
  'camera.c',
  'fisheyes.c',
  'negotiation.c',
  'output.c',
  'pad.c',
  'placer.c',
  'properties.c',
  'rig-store.c',
  'schedule.c',
  'stitch.c',
)
