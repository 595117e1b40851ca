/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIMD within a register: unsigned arithmetic on a word that holds either one value or, if
 * `paired`, two of 16 bits. A GPU then filters two 8-bit samples with each instruction. Sums,
 * differences and products need no function, as long as no lane overflows or goes below 0. The CPU
 * back end never pairs. */
#pragma once

#include "cuda/common/inline.h"

typedef uint32_t CuvLanes;

/* `value` in every lane. */
CUV_INLINE CuvLanes
cuv_lanes_all (uint32_t value, bool paired)
{
  return paired ? value * 0x10001 : value;
}

/* The high lane of one word with the low lane of another. */
CUV_INLINE CuvLanes
cuv_lanes_join (CuvLanes high, CuvLanes low)
{
  return (high & 0xffff0000) | (low & 0xffff);
}

CUV_INLINE CuvLanes
cuv_lanes_min (CuvLanes a, CuvLanes b, bool paired)
{
#ifdef __CUDA_ARCH__
  if (paired)
    return __vminu2 (a, b);
#endif
  return paired ? cuv_lanes_join (a < b ? a : b, (uint16_t) a < (uint16_t) b ? a : b)
      : a < b   ? a
                : b;
}

CUV_INLINE CuvLanes
cuv_lanes_max (CuvLanes a, CuvLanes b, bool paired)
{
#ifdef __CUDA_ARCH__
  if (paired)
    return __vmaxu2 (a, b);
#endif
  return paired ? cuv_lanes_join (a > b ? a : b, (uint16_t) a > (uint16_t) b ? a : b)
      : a > b   ? a
                : b;
}

/* |a - b|. Paired values must be below 256. */
CUV_INLINE CuvLanes
cuv_lanes_distance (CuvLanes a, CuvLanes b, bool paired)
{
#ifdef __CUDA_ARCH__
  if (paired)
    return __vabsdiffu4 (a, b);
#endif
  return cuv_lanes_max (a, b, paired) - cuv_lanes_min (a, b, paired);
}

/* a - b, or 0 if that is negative. */
CUV_INLINE CuvLanes
cuv_lanes_excess (CuvLanes a, CuvLanes b, bool paired)
{
  return cuv_lanes_max (a, b, paired) - b;
}

/* Divides by 2 to the power of `bits`, and rounds halves up. */
CUV_INLINE CuvLanes
cuv_lanes_round_shift (CuvLanes a, int bits, bool paired)
{
  const CuvLanes shifted = (a + cuv_lanes_all (1U << (bits - 1), paired)) >> bits;

  return paired ? shifted & cuv_lanes_all (0xffffU >> bits, true) : shifted;
}
