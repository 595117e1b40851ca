# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'api.c',
  'attach.c',
  'batch.c',
  'error.c',
  'view.c',
  'warp.c',
  'wrap.c',
)
