/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks up one camera's values in a document. All keys are normalized, as in document.h. */
#pragma once

#include "cuda/lens/document.h"

#define CUV_MAX_NUMBERS 16
#define CUV_MAX_KEY_LENGTH 64

/* A list of keys, in the order of preference. */
#define CUV_NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A map or list, and its place in the document. */
typedef struct CuvGroup {
  const CuvDocumentNode *node;
  const struct CuvGroup *parent; /* NULL at the root */
  const char *key;               /* as written, or "" in a list */
  guint index;                   /* among the parent's items */
  gboolean is_part; /* it is named like "intrinsics", so the parent has the camera's other keys */
} CuvGroup;

/* Where a camera's keys are. Cameras that share a map differ in what stands before or after each
 * key, as in LEFT.K and K_02. */
typedef struct {
  const CuvGroup *group;
  char prefix[CUV_MAX_KEY_LENGTH], suffix[CUV_MAX_KEY_LENGTH];
} CuvKeys;

typedef struct {
  double values[CUV_MAX_NUMBERS];
  guint count;
} CuvNumbers;

/* Each returns the item under the first of the names that is present, or NULL. The first looks only
 * at the camera's own keys. The second also tries those without its prefix or suffix, which the
 * cameras of a map share. The third skips whatever cannot be a matrix. */
const CuvDocumentNode *cuv_keys_find (const CuvKeys *keys, const char *const *names);
const CuvDocumentNode *cuv_keys_find_shared (const CuvKeys *keys, const char *const *names);
const CuvDocumentNode *cuv_keys_find_matrix (const CuvKeys *keys, const char *const *names);

/* Tells a matrix or vector from one number, such as the coefficient k1, and from a group. */
gboolean cuv_node_may_be_matrix (const CuvDocumentNode *node);

/* Reads a number, a list, a list of rows, or a matrix of OpenCV or ROS. NULL has no numbers. `part`
 * names the value in an error. */
gboolean cuv_node_read_numbers (
    const CuvDocumentNode *node, const char *part, CuvNumbers *numbers, GError **error);

/* The same for exactly one number. NULL leaves *value as it is. */
gboolean cuv_node_read_number (
    const CuvDocumentNode *node, const char *part, double *value, GError **error);

/* Returns `fallback` unless the node is one number. */
double cuv_node_get_number (const CuvDocumentNode *node, double fallback);

/* Reads true or false in any of YAML's spellings, or as a number. NULL is false. */
gboolean cuv_node_read_flag (
    const CuvDocumentNode *node, const char *part, gboolean *flag, GError **error);

gboolean cuv_numbers_are_zero (const CuvNumbers *numbers);

/* Returns `ok`, and says in the error which part of the calibration was being read. */
gboolean cuv_name_part_on_error (const char *part, gboolean ok, GError **error);
