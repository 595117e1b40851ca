# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'properties.c',
  'steering.c',
  'tensor.c',
  'warp.c',
)
