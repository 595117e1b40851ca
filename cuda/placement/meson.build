# SPDX-License-Identifier: LGPL-2.1-or-later

cuv_sources += files(
  'direction.c',
  'crops.c',
  'shape.c',
  'placement.c',
)
