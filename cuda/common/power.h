/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Powers and logarithms of base 2, good to a few ulp, for which subnormal numbers count as 0. A GPU
 * has an instruction for each. The CPU sums a series, because a call of the C library would keep a
 * loop from being vectorised. */
#pragma once

#include <float.h>

#include "cuda/common/inline.h"

#define CUV_LOG2_E 1.442695f
#define CUV_LN_2 0.69314718f

#define CUV_FLOAT_FRACTION_BITS 23
#define CUV_FLOAT_BIAS 127

/* `value` is not NaN, and below 127. */
CUV_INLINE float
cuv_exp2 (float value)
{
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  const float limited = cuv_limit (value, -CUV_FLOAT_BIAS, CUV_FLOAT_BIAS);
  const int biased = (int) (limited + (CUV_FLOAT_BIAS + 0.5f));
  const float x = (limited - (float) (biased - CUV_FLOAT_BIAS)) * CUV_LN_2, x2 = x * x;
  /* Taylor's series of e^x. */
  const float tail = (1.0f / 24 + x * (1.0f / 120)) + x2 * (1.0f / 720 + x * (1.0f / 5040));
  const float sum = 1 + (x + x2 * ((0.5f + x * (1.0f / 6)) + x2 * tail));

  return sum * cuv_float_from_bits (biased << CUV_FLOAT_FRACTION_BITS);
#endif
}

/* The result means nothing unless `value` is finite and not negative. */
CUV_INLINE float
cuv_log2 (float value)
{
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  /* The value is 2^exponent times a mantissa between the roots of 1/2 and 2. */
  const int bits = cuv_float_bits (fabsf (value));
  const int exponent = (bits - cuv_float_bits (0.70710678f)) >> CUV_FLOAT_FRACTION_BITS;
  const float mantissa = cuv_float_from_bits (bits - exponent * (1 << CUV_FLOAT_FRACTION_BITS));
  /* ln (mantissa) is 2 artanh (x). */
  const float x = (mantissa - 1) / (mantissa + 1), x2 = x * x;
  const float artanh =
      x + x * x2 * (1.0f / 3 + x2 * (1.0f / 5 + x2 * (1.0f / 7 + x2 * (1.0f / 9))));
  const float logarithm = (float) exponent + 2 * CUV_LOG2_E * artanh;

  return value < FLT_MIN ? -INFINITY : logarithm;
#endif
}

/* Its error grows with the logarithm of the result. */
CUV_INLINE float
cuv_power (float base, float exponent)
{
  return cuv_exp2 (cuv_log2 (base) * exponent);
}
