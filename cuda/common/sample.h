/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Access to single samples of a CuvImage, shared by the kernels and the CPU back end. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/common/inline.h"

CUV_INLINE uint8_t *
cuv_sample_address (const CuvChannel *channel, int x, int y)
{
  return channel->data + ((uint32_t) y * channel->pitch + x * channel->step);
}

CUV_INLINE int
cuv_sample_load (const CuvImage *image, const uint8_t *address)
{
  return image->depth > 8 ? *(const uint16_t *) address >> image->shift : *address;
}

/* Rounds to the nearest integer, with halves rounded up, and clamps to the image's depth. */
CUV_INLINE int
cuv_sample_quantize (const CuvImage *image, float value)
{
  return cuv_clamp (
      (int) (value + 0.5f), 0, (1 << image->depth) - 1); /* NOLINT(bugprone-incorrect-roundings) */
}

CUV_INLINE void
cuv_sample_store (const CuvImage *image, uint8_t *address, int value)
{
  if (image->depth > 8)
    *(uint16_t *) address = (uint16_t) (value << image->shift);
  else
    *address = (uint8_t) value;
}

/* Rounds to the nearest 16-bit float. */
CUV_INLINE uint16_t
cuv_float_to_half (float value)
{
#ifdef __CUDA_ARCH__
  uint16_t half;

  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
#else
  /* A half has 10 bits of fraction, and its least normal number is 2^-14. A fraction that rounds up
   * to 2 carries into the exponent, and the largest exponent is infinity's. */
  const float size = cuv_limit (fabsf (value), 0, 65536);
  const int exponent = cuv_clamp ((cuv_float_bits (size) >> 23) - 127, -14, 16);
  /* Adding this leaves the half's fraction, rounded, in the low bits. */
  const int rounder = (exponent + 127 + 13) << 23;
  const int half = (cuv_float_bits (value) < 0 ? 0x8000 : 0) + ((exponent + 14) << 10)
      + (cuv_float_bits (size + cuv_float_from_bits (rounder)) - rounder);

  return (uint16_t) (isnan (value) ? 0x7fff : half);
#endif
}

CUV_INLINE float
cuv_half_to_float (uint16_t half)
{
#ifdef __CUDA_ARCH__
  float value;

  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
#else
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
      : exponent == 0               ? (float) fraction * 0x1p-24f
                      : (float) (1024 + fraction) * (float) (1 << exponent) * 0x1p-25f;

  return half & 0x8000 ? -size : size;
#endif
}

/* In these two, `float_bytes` is 2 or 4. */
CUV_INLINE float
cuv_float_load (int float_bytes, const uint8_t *address)
{
  return float_bytes == 4 ? *(const float *) address
                          : cuv_half_to_float (*(const uint16_t *) address);
}

CUV_INLINE void
cuv_float_store (int float_bytes, uint8_t *address, float value)
{
  if (float_bytes == 4)
    *(float *) address = value;
  else
    *(uint16_t *) address = cuv_float_to_half (value);
}

/* Adds a weighted value to a sum. A float image may hold NaN or infinity, which must have no effect
 * if its weight is 0. */
CUV_INLINE float
cuv_add_weighted (float sum, float weight, float value, bool is_float)
{
  return is_float && weight == 0 ? sum : sum + weight * value;
}
