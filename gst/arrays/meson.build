# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files('call.c', 'copy.c', 'crop.c', 'devices.c', 'match.c', 'options.c',
  'regions.c', 'table.c', 'warp.c')
