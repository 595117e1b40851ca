# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'detector-filter.c',
  'detector.c',
  'image-decode.c',
  'image-file.c',
  'low-contrast.c',
  'mask-location.c',
  'mask-properties.c',
  'mask.c',
)
