# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'choice.c',
  'feature-set.c',
  'homography.c',
  'luma.c',
  'pixels.c',
  'properties.c',
  'reference.c',
  'reference-pad.c',
)
