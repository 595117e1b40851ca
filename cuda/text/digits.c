/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/text/digits.h"

#include <math.h>

#define DIGITS 9

/* Appends `units` times 10 to the power of minus `decimals`. */
static void
append_decimal (GString *text, gboolean is_negative, guint32 units, int decimals)
{
  char digits[2 * DIGITS], *const end = digits + sizeof digits, *first = end;

  for (; decimals > 0 && units % 10 == 0; decimals--)
    units /= 10;
  for (int place = 0; units > 0 || place <= decimals; place++, units /= 10) {
    if (place > 0 && place == decimals)
      *--first = '.';
    *--first = (char) ('0' + units % 10);
  }
  if (is_negative)
    *--first = '-';
  g_string_append_len (text, first, end - first);
}

void
cuv_append_float (GString *text, float value)
{
  char general[G_ASCII_DTOSTR_BUF_SIZE];
  double scaled = fabsf (value);
  int decimals = 0;

  /* Other numbers get an exponent. For these, all the products below are exact in a double. */
  if (value != 0 && !(scaled >= 1e-4 && scaled < 1e9)) {
    g_string_append (text, g_ascii_formatd (general, sizeof general, "%.9g", value));
    return;
  }
  for (; value != 0 && scaled < 1e8; decimals++)
    scaled *= 10;
  append_decimal (text, signbit (value), (guint32) rint (scaled), decimals);
}

void
cuv_append_int (GString *text, gint32 value)
{
  append_decimal (text, value < 0, value < 0 ? -(guint32) value : (guint32) value, 0);
}
