/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's arithmetic intrinsics. The fast, approximate ones are exact here. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>

template <typename To, typename From>
inline To
emu_bit_cast (From from)
{
  To to;

  static_assert (sizeof to == sizeof from);
  memcpy (&to, &from, sizeof to);
  return to;
}

/* A GPU's conversions saturate, and turn NaN into 0. */
inline int
emu_to_int (float x)
{
  return x >= 0x1p31f ? INT32_MAX : x <= -0x1p31f ? INT32_MIN : isnan (x) ? 0 : int (x);
}

inline unsigned
emu_to_uint (float x)
{
  return x >= 0x1p32f ? UINT32_MAX : x > 0 ? unsigned (x) : 0;
}

/* clang-format off */
inline int __float_as_int (float x) { return emu_bit_cast<int> (x); }
inline unsigned __float_as_uint (float x) { return emu_bit_cast<unsigned> (x); }
inline float __int_as_float (int x) { return emu_bit_cast<float> (x); }
inline float __uint_as_float (unsigned x) { return emu_bit_cast<float> (x); }

inline int __float2int_rn (float x) { return emu_to_int (rintf (x)); }
inline int __float2int_rd (float x) { return emu_to_int (floorf (x)); }
inline int __float2int_ru (float x) { return emu_to_int (ceilf (x)); }
inline int __float2int_rz (float x) { return emu_to_int (x); }
inline unsigned __float2uint_rn (float x) { return emu_to_uint (rintf (x)); }
inline unsigned __float2uint_rz (float x) { return emu_to_uint (x); }

inline float __fadd_rd (float a, float b) { return a + b > double (a) + b ? nextafterf (a + b, -INFINITY) : a + b; }
inline float __fadd_rn (float a, float b) { return a + b; }
inline float __fsub_rn (float a, float b) { return a - b; }
inline float __fmul_rn (float a, float b) { return a * b; }
inline float __fdiv_rn (float a, float b) { return a / b; }
inline float __fmaf_rn (float a, float b, float c) { return fmaf (a, b, c); }
inline float __fdividef (float a, float b) { return a / b; }
inline float __frcp_rn (float x) { return 1 / x; }
inline float __saturatef (float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline float rsqrtf (float x) { return 1 / sqrtf (x); }

inline int __popc (unsigned x) { return __builtin_popcount (x); }
inline int __clz (int x) { return x ? __builtin_clz (x) : 32; }
inline int __ffs (int x) { return __builtin_ffs (x); }
inline int __ffsll (long long x) { return __builtin_ffsll (x); }
inline unsigned __umulhi (unsigned a, unsigned b) { return uint64_t (a) * b >> 32; }
/* clang-format on */

/* glibc declares __sincosf and __expf, but does not export them. */
#define __sincosf sincosf
#define __expf expf

inline void
sincospif (float x, float *sine, float *cosine)
{
  *sine = float (sin (M_PI * x));
  *cosine = float (cos (M_PI * x));
}

template <typename A, typename B, typename T = decltype (A () + B ())>
inline T
min (A a, B b)
{
  if constexpr (std::is_floating_point_v<T>)
    return fmin (T (a), T (b));
  else
    return T (a) < T (b) ? T (a) : T (b);
}

template <typename A, typename B, typename T = decltype (A () + B ())>
inline T
max (A a, B b)
{
  if constexpr (std::is_floating_point_v<T>)
    return fmax (T (a), T (b));
  else
    return T (a) > T (b) ? T (a) : T (b);
}

inline unsigned
__byte_perm (unsigned low, unsigned high, unsigned selector)
{
  uint64_t bytes = uint64_t (high) << 32 | low;
  unsigned result = 0;

  for (int i = 0; i < 4; i++)
    result |= unsigned (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned
__funnelshift_r (unsigned low, unsigned high, unsigned shift)
{
  return unsigned ((uint64_t (high) << 32 | low) >> (shift & 31));
}

inline unsigned
__funnelshift_l (unsigned low, unsigned high, unsigned shift)
{
  return unsigned ((uint64_t (high) << 32 | low) << (shift & 31) >> 32);
}

/* Adds the products of the parts of `a` with the low bytes of `b`. */
template <typename Part, typename Byte>
inline unsigned
emu_dot (unsigned a, unsigned b, unsigned sum)
{
  for (unsigned i = 0; i < 4 / sizeof (Part); i++)
    sum += unsigned (Part (a >> 8 * sizeof (Part) * i) * Byte (b >> 8 * i));
  return sum;
}

/* clang-format off */
inline int __dp4a (int a, int b, int c) { return emu_dot<int8_t, int8_t> (a, b, c); }
inline int __dp2a_lo (int a, int b, int c) { return emu_dot<int16_t, int8_t> (a, b, c); }
inline int __dp2a_hi (int a, int b, int c) { return __dp2a_lo (a, b >> 16, c); }
/* clang-format on */

inline unsigned
__dp4a (unsigned a, unsigned b, unsigned c)
{
  return emu_dot<uint8_t, uint8_t> (a, b, c);
}

inline unsigned
__dp2a_lo (unsigned a, unsigned b, unsigned c)
{
  return emu_dot<uint16_t, uint8_t> (a, b, c);
}

inline unsigned
__dp2a_hi (unsigned a, unsigned b, unsigned c)
{
  return __dp2a_lo (a, b >> 16, c);
}
