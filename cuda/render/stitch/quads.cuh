/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A quad is 2 x 2 pixels of the output, as the kernels of yuv.cu hold it. Each kind says how it is
 * read from a YUV camera, what its values are, and how it is written. */
#pragma once

#include "cuda/render/stitch/inside.cuh"

#define CUV_QUAD_METHOD static __device__ __forceinline__

constexpr int QUADS = CUV_CELL / 2; /* on each axis of a cell */
static_assert (QUADS == 2);

/* The part of an output channel that does not depend on the camera's luma. */
CUV_DEVICE float
convert_chroma (const CuvStitchSource &source, int channel, CuvSpot uv)
{
  const float *m = source.matrix[channel];

  return m[1] * uv.x + (m[2] * uv.y + m[3]);
}

template <typename Word>
CUV_DEVICE void
store_word (uint8_t *plane, uint32_t offset, Word word)
{
  *reinterpret_cast<Word *> (plane + offset) = word;
}

/* Four of luma, and U and V.
 *
 * Gains and colour matrices mix luma and chroma. For that, the four pixels share the one chroma
 * sample, and that sample takes their mean luma. So each plane is still sampled only once. */
template <typename Sample>
struct Quad420 {
  static constexpr int VALUES = 6, SIZE = sizeof (Sample);
  float value[VALUES];

  CUV_QUAD_METHOD int get_channel (int i) { return i < 4 ? 0 : i - 3; }

  /* Chroma belongs to all four, which is pixel 4. */
  CUV_QUAD_METHOD int get_pixel (int i) { return i < 4 ? i : 4; }

  CUV_QUAD_METHOD CuvSpot locate (const CuvImage &dst, int i)
  {
    return i < 4 ? CuvSpot{ float (i % 2), float (i / 2) }
                 : CuvSpot{ dst.channel[1].site_x, dst.channel[1].site_y };
  }

  template <typename Reader>
  CUV_QUAD_METHOD Quad420 read (const CuvImage &dst, const Reader &reader, int left, int top)
  {
    const CuvStitchSource &source = reader.source;
    const CuvSpot uv = reader.chroma (left + dst.channel[1].site_x, top + dst.channel[1].site_y);
    float sum = 0;
    Quad420 quad;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float y = reader.luma (left + i % 2, top + i / 2);

      quad.value[i] = source.matrix[0][0] * y + convert_chroma (source, 0, uv);
      sum += y;
    }
#pragma unroll
    for (int c = 1; c < 3; c++)
      quad.value[3 + c] = source.matrix[c][0] / 4 * sum + convert_chroma (source, c, uv);
    return quad;
  }

  CUV_QUAD_METHOD uint32_t quantize (const CuvImage &dst, float value)
  {
    return SIZE == 1 ? to_byte (value)
                     : min (__float2uint_rz (value + 0.5f), (1u << dst.depth) - 1) << dst.shift;
  }

  CUV_QUAD_METHOD uint32_t pack (const CuvImage &dst, float low, float high)
  {
    return quantize (dst, low) | quantize (dst, high) << 8 * SIZE;
  }

  /* Writes two pairs of samples. */
  CUV_QUAD_METHOD void store_four (uint8_t *plane, uint32_t offset, uint32_t first, uint32_t second)
  {
    if (SIZE == 1)
      store_word (plane, offset, first | second << 16);
    else
      store_word (plane, offset, uint2{ first, second });
  }

  /* Writes a cell's whole row of quads, which starts at pixel (x, y). */
  CUV_QUAD_METHOD void store_row (const CuvImage &dst, int x, int y, const Quad420 *quads)
  {
    using Pair = typename SamplePair<Sample>::Type;
    const CuvChannel &luma = dst.channel[0], &u = dst.channel[1], &v = dst.channel[2];
    const float *a = quads[0].value, *b = quads[1].value;
    const uint32_t row = uint32_t (y) / 2 * u.pitch;

#pragma unroll
    for (int i = 0; i < 2; i++) {
      store_four (luma.data, uint32_t (y + i) * luma.pitch + x * SIZE,
          pack (dst, a[2 * i], a[2 * i + 1]), pack (dst, b[2 * i], b[2 * i + 1]));
    }
    if (u.step == SIZE) {
      store_word (u.data, row + x / 2 * SIZE, Pair (pack (dst, a[4], b[4])));
      store_word (v.data, row + x / 2 * SIZE, Pair (pack (dst, a[5], b[5])));
    } else if (u.data < v.data) {
      store_four (u.data, row + x * SIZE, pack (dst, a[4], a[5]), pack (dst, b[4], b[5]));
    } else {
      store_four (v.data, row + x * SIZE, pack (dst, a[5], a[4]), pack (dst, b[5], b[4]));
    }
  }

  /* Writes the part of one quad that lies within the output. A pixel's total weight is 0 if no
   * camera shows it. */
  CUV_QUAD_METHOD void store (
      const CuvStitchBlendArgs &args, int x, int y, const Quad420 &quad, const float *totals)
  {
    const CuvImage &dst = args.dst;
    const CuvChannel &luma = dst.channel[0];

#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (x + i % 2 < luma.width && y + i / 2 < luma.height) {
        store_word (luma.data, uint32_t (y + i / 2) * luma.pitch + (x + i % 2) * SIZE,
            Sample (quantize (dst, quad.value[i])));
      }
    }
#pragma unroll
    for (int c = 1; c < 3; c++) {
      store_word (cuv_sample_address (&dst.channel[c], x >> 1, y >> 1), 0,
          Sample (quantize (dst, quad.value[3 + c])));
    }
  }
};

/* Red, green and blue of each pixel. The functions are as above. */
struct QuadRgba {
  static constexpr int VALUES = 12;
  float value[VALUES];

  CUV_QUAD_METHOD int get_channel (int i) { return i % 3; }

  CUV_QUAD_METHOD int get_pixel (int i) { return i / 3; }

  CUV_QUAD_METHOD CuvSpot locate (const CuvImage &dst, int i)
  {
    return { float (i / 3 % 2), float (i / 6) };
  }

  template <typename Reader>
  CUV_QUAD_METHOD QuadRgba read (const CuvImage &dst, const Reader &reader, int left, int top)
  {
    const CuvStitchSource &source = reader.source;
    QuadRgba quad;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float y = reader.luma (left + i % 2, top + i / 2);
      const CuvSpot uv = reader.chroma (left + i % 2, top + i / 2);

#pragma unroll
      for (int c = 0; c < 3; c++)
        quad.value[3 * i + c] = source.matrix[c][0] * y + convert_chroma (source, c, uv);
    }
    return quad;
  }

  CUV_QUAD_METHOD uint32_t pack (const CuvImage &dst, const float *color, float alpha)
  {
    const float all[4] = { color[0], color[1], color[2], alpha };

    return pack_pixel (dst, all);
  }

  CUV_QUAD_METHOD void store_row (const CuvImage &dst, int x, int y, const QuadRgba *quads)
  {
#pragma unroll
    for (int row = 0; row < 2; row++) {
      const float *a = quads[0].value + 6 * row, *b = quads[1].value + 6 * row;

      store_word (find_pixel (dst, x, y + row), 0,
          uint4{ pack (dst, a, 255), pack (dst, a + 3, 255), pack (dst, b, 255),
              pack (dst, b + 3, 255) });
    }
  }

  CUV_QUAD_METHOD void store (
      const CuvStitchBlendArgs &args, int x, int y, const QuadRgba &quad, const float *totals)
  {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (x + i % 2 < args.dst.width && y + i / 2 < args.dst.height) {
        store_word (find_pixel (args.dst, x + i % 2, y + i / 2), 0,
            pack (args.dst, quad.value + 3 * i, totals[i] > 0 ? 255 : args.background[CUV_ALPHA]));
      }
    }
  }
};
