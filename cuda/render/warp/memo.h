/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Probing a lens costs the host more than a small frame's kernel takes, and a stream's map seldom
 * changes. So each thread remembers its last few results. Private to cuda/render/warp/. */
#pragma once

#include <string.h>

#include "cuda/geometry/locate.h"

/* One for each grid of a warp. */
#define CUV_MEMO_SLOTS 2

typedef struct {
  CuvMap map;     /* without a mesh */
  int numbers[7]; /* all else that the result depends on, and not all 0 */
} CuvMemoKey;

/* It starts as zeros. The caller has a result for each slot. */
typedef struct {
  CuvMemoKey key[CUV_MEMO_SLOTS];
  int latest;
} CuvMemo;

/* Sets `slot`, and returns whether it has the key's result. If not, the caller must fill it. */
static inline bool
cuv_memo_find (CuvMemo *self, const CuvMemoKey *key, int *slot)
{
  for (*slot = 0; *slot < CUV_MEMO_SLOTS; ++*slot) {
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): differing padding only costs time. */
    if (memcmp (&self->key[*slot], key, sizeof *key) == 0)
      return true;
  }
  *slot = self->latest = (self->latest + 1) % CUV_MEMO_SLOTS;
  memcpy (&self->key[*slot], key, sizeof *key);
  return false;
}
