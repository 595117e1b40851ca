# SPDX-License-Identifier: LGPL-2.1-or-later

cuv_sources += files(
  'digits.c',
  'numbers.c',
  'rectangles.c',
  'text-file.c',
)
