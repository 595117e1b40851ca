/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/text/text-file.h"

#include <errno.h>
#include <string.h>

#include <glib/gstdio.h>
#include <unistd.h>
#include <yaml.h>

#include "cuda/text/refuse.h"

#define BYTE_ORDER_MARK "\uFEFF"
#define ZIP_SIGNATURE "PK\3\4"

/* libyaml tells the encoding of any text in its first token, for which two bytes are enough. */
static gboolean
is_utf16 (const char *bytes, gsize size)
{
  yaml_parser_t parser;
  yaml_token_t start = { 0 };

  if (yaml_parser_initialize (&parser)) {
    yaml_parser_set_input_string (&parser, (const guchar *) bytes, MIN (size, 2));
    yaml_parser_scan (&parser, &start);
    yaml_parser_delete (&parser);
  }
  return start.data.stream_start.encoding > YAML_UTF8_ENCODING;
}

char *
cuv_text_file_decode (const char *bytes, gsize size, GError **error)
{
  g_autofree char *text = NULL;

  if (size >= strlen (ZIP_SIGNATURE)
      && memcmp (bytes, ZIP_SIGNATURE, strlen (ZIP_SIGNATURE)) == 0) {
    (void) REFUSE (error,
        "it is not a text file. If it is NumPy's .npz, convert it with: python3 -c \"import json, "
        "numpy, sys; print(json.dumps({k: v.tolist() for k, v in numpy.load(sys.argv[1]).items()}))"
        "\" FILE.npz > FILE.json");
    return NULL;
  }

  /* Invalid UTF-8 is replaced, because a comment in an old encoding does no harm. */
  if (is_utf16 (bytes, size))
    text = g_convert (bytes, (gssize) size, "UTF-8", "UTF-16", NULL, NULL, NULL);
  else if (!memchr (bytes, 0, size))
    text = g_utf8_make_valid (bytes, (gssize) size);
  if (!text) {
    (void) REFUSE (error, "it is not a text file");
    return NULL;
  }
  return g_strdup (
      text + (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0));
}

gboolean
cuv_file_check (const char *path, gsize *size, GError **error)
{
  GStatBuf status;

  if (g_stat (path, &status) != 0 || g_access (path, R_OK) != 0)
    return REFUSE (error, "%s", g_strerror (errno));

  /* Reading a pipe might never end. */
  if (!S_ISREG (status.st_mode))
    return REFUSE (
        error, S_ISDIR (status.st_mode) ? "it is a directory" : "it is not a regular file");
  if (status.st_size == 0)
    return REFUSE (error, "the file is empty");
  *size = status.st_size;
  return TRUE;
}

char *
cuv_text_file_read (const char *path, int max_mib, GError **error)
{
  g_autofree char *bytes = NULL;
  gsize size;

  if (!cuv_file_check (path, &size, error))
    return NULL;
  if (size > (gsize) max_mib << 20) {
    (void) REFUSE (error, "it is larger than %d MiB", max_mib);
    return NULL;
  }
  if (!g_file_get_contents (path, &bytes, &size, error))
    return NULL;
  return cuv_text_file_decode (bytes, size, error);
}
