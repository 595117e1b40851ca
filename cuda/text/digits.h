/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes numbers as printf() does in the C locale, several times as fast. A log has tens of
 * thousands for each frame. */
#pragma once

#include <glib.h>

/* As "%.9g", which gives back the same float. */
void cuv_append_float (GString *text, float value);

void cuv_append_int (GString *text, gint32 value);
