/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads small text files in UTF-8, or in UTF-16 with a byte order mark. Errors give only the cause,
 * so the caller adds the file's name. */
#pragma once

#include <glib.h>

/* Returns new UTF-8 text without a byte order mark. The file must be regular and not empty. */
char *cuv_text_file_read (const char *path, int max_mib, GError **error);

/* The same for a file's bytes. */
char *cuv_text_file_decode (const char *bytes, gsize size, GError **error);

/* Checks that a path is a regular file that can be read and is not empty, of text or not. */
gboolean cuv_file_check (const char *path, gsize *size, GError **error);
