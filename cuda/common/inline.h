/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building blocks for the maths that the kernels and the CPU back end share. A header that uses
 * them must compile both as C and as CUDA. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CUV_INLINE static __device__ __forceinline__
#define CUV_UNROLL _Pragma ("unroll")
#define CUV_UNROLL_EVERYWHERE CUV_UNROLL
#define CUV_NO_UNROLL _Pragma ("unroll 1")
#define CUV_INDEPENDENT
#else
#define CUV_INLINE static inline __attribute__ ((always_inline))
#define CUV_UNROLL
#define CUV_UNROLL_EVERYWHERE _Pragma ("GCC unroll 64")
#define CUV_NO_UNROLL
/* Promises that no pass of a loop reads what another writes, so that it may be vectorised. */
#define CUV_INDEPENDENT _Pragma ("GCC ivdep")
#endif

/* CUDA 12 still supports GPUs before sm_70, which lack __grid_constant__. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

#define CUV_RADIANS_PER_DEGREE 0.017453293f

/* A byte selector for cuv_permute() and __byte_perm(). It lists the source of each byte of the
 * result, lowest first: 0 to 3 are the bytes of the first word, and 4 to 7 those of the second. */
#define CUV_SELECT_BYTES(b0, b1, b2, b3) ((b0) | (b1) << 4 | (b2) << 8 | (b3) << 12)

/* Selects the low 16 bits of each word. */
#define CUV_SELECT_LOW_HALVES CUV_SELECT_BYTES (0, 1, 4, 5)

CUV_INLINE int
cuv_clamp (int value, int low, int high)
{
  value = value < low ? low : value;
  return value > high ? high : value;
}

/* NaN gives `low`. */
CUV_INLINE float
cuv_limit (float value, float low, float high)
{
  value = value > low ? value : low;
  return value < high ? value : high;
}

/* fminf() and fmaxf() for a `b` that is not NaN. On a CPU those two are calls into the C library.
 */
CUV_INLINE float
cuv_min (float a, float b)
{
#ifdef __CUDA_ARCH__
  return fminf (a, b);
#else
  return a < b ? a : b;
#endif
}

CUV_INLINE float
cuv_max (float a, float b)
{
#ifdef __CUDA_ARCH__
  return fmaxf (a, b);
#else
  return a > b ? a : b;
#endif
}

/* Rounds to the nearest integer, with ties to even. */
CUV_INLINE int
cuv_round (float value)
{
#ifdef __CUDA_ARCH__
  return __float2int_rn (value);
#else
  return (int) rintf (value);
#endif
}

CUV_INLINE int
cuv_float_bits (float value)
{
#ifdef __cplusplus
  return __float_as_int (value);
#else
  const union {
    float value;
    int bits;
  } both = { value };

  return both.bits;
#endif
}

CUV_INLINE float
cuv_float_from_bits (int bits)
{
#ifdef __cplusplus
  return __int_as_float (bits);
#else
  const union {
    int bits;
    float value;
  } both = { bits };

  return both.value;
#endif
}

/* Multiplies without letting nvcc fuse the product into an FMA, so that it rounds the same way
 * wherever it is inlined. */
CUV_INLINE float
cuv_multiply (float a, float b)
{
#ifdef __CUDA_ARCH__
  return __fmul_rn (a, b);
#else
  return a * b;
#endif
}

CUV_INLINE float
cuv_saturate (float value)
{
#ifdef __CUDA_ARCH__
  return __saturatef (value);
#else
  return value > 0 ? (value < 1 ? value : 1) : 0;
#endif
}

/* MAX (value, 0) without a branch, which would keep a loop from being vectorised. */
CUV_INLINE float
cuv_keep_positive (float value)
{
  return (value + fabsf (value)) / 2;
}

/* These two take one instruction on a GPU, where they may be off by 2 ulp. */
CUV_INLINE float
cuv_reciprocal (float value)
{
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / value;
#endif
}

CUV_INLINE float
cuv_length (float x, float y)
{
  float length = x * x + y * y;

#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(length));
  return length;
#else
  return sqrtf (length);
#endif
}

CUV_INLINE void
cuv_sincos_degrees (float degrees, float *sine, float *cosine)
{
#ifdef __CUDA_ARCH__
  sincospif (degrees / 180, sine, cosine);
#else
  *cosine = cosf (degrees * CUV_RADIANS_PER_DEGREE);
  *sine = sinf (degrees * CUV_RADIANS_PER_DEGREE);
#endif
}

/* Builds a word from four of the eight bytes of `low` and `high`, as __byte_perm() does. */
CUV_INLINE uint32_t
cuv_permute (uint32_t low, uint32_t high, unsigned selector)
{
#ifdef __CUDA_ARCH__
  return __byte_perm (low, high, selector);
#else
  const uint64_t bytes = (uint64_t) high << 32 | low;
  uint32_t word = 0;

  for (int i = 0; i < 4; i++)
    word |= (uint32_t) (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return word;
#endif
}
