/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log's numbers, against printf(). */
#include <math.h>

#include "cuda/text/digits.h"

static void
check (float value, gint32 integer)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *expected = g_strdup_printf ("%.9g %d", value, integer);

  cuv_append_float (text, value);
  g_string_append_c (text, ' ');
  cuv_append_int (text, integer);
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_numbers_are_as_printf_writes_them (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  check (0, G_MININT32);
  check (-0.0f, G_MAXINT32);
  for (int power = -6; power <= 10; power++) {
    const float value = (float) pow (10, power);

    check (value, power);
    check (nextafterf (value, 0), 10 * power);
    check (nextafterf (value, INFINITY), 0);
  }
  /* Those with few bits include ties. */
  for (int i = 0; i < 100000; i++) {
    const gint32 integer = (gint32) g_rand_int (random) / (1 << i % 31);

    check (ldexpf ((float) integer, g_rand_int_range (random, -45, 8)), integer);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/digits/as-printf", test_numbers_are_as_printf_writes_them);
  return g_test_run ();
}
