/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Box filters that read an input in place, up to its edges, with no test for each tap.
 *
 * A window is a run of adjacent samples that covers a box. Near an edge it is moved inside the
 * input. A sample's weight is the share of the box between its two sides, and with a replicated
 * edge the window's outer sides count as infinitely far. A box of width 1 is the linear filter. */
#pragma once

#include "cuda/render/warp/input.cuh"

/* One axis of a channel. A float holds a position in it to 1/8000 of a sample at 2K, and to 1/1000
 * at the largest size. */
struct ChannelAxis {
  /* From a position in a tile's footprint to the channel, whose samples have sides at integers. */
  float scale, offset;
  float size;

  __device__ __forceinline__ ChannelAxis (int corner, int samples, int sub, float site)
      : scale (sub ? 0.5f : 1), offset (fmaf (corner - site, scale, 0.5f)), size (samples)
  {
  }
};

struct Window {
  uint32_t first; /* the channel's sample, plus INDEX_BIAS */
  float before, per_sample;

  /* `width` is the box's in samples, and at least 1. */
  __device__ __forceinline__ Window (
      const ChannelAxis &axis, float position, float width, int count)
      : per_sample (count == 2 ? 1 : cuv_reciprocal (width))
  {
    const float start = fmaf (position, axis.scale, axis.offset - (count == 2 ? 1 : width) / 2);
    const float biased = __fadd_rd (fminf (fmaxf (start, 0), axis.size - count), WHOLE_PART);

    first = __float_as_uint (biased);
    before = (biased - WHOLE_PART - start) * per_sample;
  }

  /* The share of the box that lies before the window's sample i. */
  __device__ __forceinline__ float get_share (float i) const
  {
    return __saturatef (fmaf (i, per_sample, before));
  }

  /* For a window of N samples and a replicated edge. They add up to `scale`. */
  template <int N>
  __device__ __forceinline__ void get_weights (float scale, float (&weights)[N]) const
  {
    float last = 0;

#pragma unroll
    for (int i = 0; i < N; i++) {
      const float share = i == N - 1 ? scale : scale * get_share (i + 1);

      weights[i] = i == 0 ? share : share - last;
      last = share;
    }
  }
};

/* Channel 0, or the channels 1 and 2, which have the same positions. STEP is the distance between
 * samples in bytes, or 0 if only the image knows it. With 2, chroma is loaded in pairs. */
template <typename Sample, int FIRST, int STEP>
struct InPlaceGroup {
  static constexpr int COUNT = FIRST + 1;
  const uint8_t *data[COUNT];
  uint32_t pitch, step, mask;
  ChannelAxis across, down;

  __device__ __forceinline__ InPlaceGroup (
      const CuvImage &image, const CuvChannel &channel, int left, int top)
      : pitch (channel.pitch), step (STEP ? STEP : channel.step), mask (~0u << image.shift),
        across (left, channel.width, STEP ? FIRST : channel.sub_x, FIRST ? channel.site_x : 0),
        down (top, channel.height, STEP ? FIRST : channel.sub_y, FIRST ? channel.site_y : 0)
  {
#pragma unroll
    for (int c = 0; c < COUNT; c++)
      data[c] = image.channel[FIRST + c].data;
  }

  __device__ __forceinline__ uint32_t locate (const Window &x, const Window &y) const
  {
    return y.first * pitch + keep_apart (x.first * step - INDEX_BIAS * (pitch + step));
  }

  /* As add_row() needs it. */
  __device__ __forceinline__ void load (uint32_t offset, int column, float *taps) const
  {
    if constexpr (STEP == 2) {
      const uint32_t pair = __ldg (reinterpret_cast<const uint16_t *> (data[0] + offset) + column);

      taps[0] = byte_as_tap (pair, 0);
      taps[1] = byte_as_tap (pair, 1);
    } else {
#pragma unroll
      for (int c = 0; c < COUNT; c++) {
        const uint8_t *address =
            STEP ? data[c] + offset + column : data[c] + (offset + column * step);
        const uint32_t bits = __ldg (reinterpret_cast<const Sample *> (address));

        taps[c] = bits_as_tap (sizeof (Sample) > 1 ? bits & mask : bits);
      }
    }
  }

  /* The mean of a box of up to N - 1 samples each way, with a replicated edge. */
  template <int N>
  __device__ __forceinline__ void read_small (Spot spot, float y_scale, float *values) const
  {
    const Window x (across, spot.at.x, fmaxf (spot.box.x * across.scale, 1), N);
    const Window y (down, spot.at.y, fmaxf (spot.box.y * down.scale, 1), N);
    const uint32_t corner = locate (x, y);
    float x_weights[N], y_weights[N];

    x.get_weights (X_SCALE, x_weights);
    y.get_weights (y_scale, y_weights);
#pragma unroll
    for (int j = 0; j < N; j++) {
      float row[COUNT];

      add_row<N> (*this, corner + j * pitch, 0, x_weights, row);
#pragma unroll
      for (int c = 0; c < COUNT; c++)
        values[c] = j == 0 ? row[c] * y_weights[0] : fmaf (row[c], y_weights[j], values[c]);
    }
  }

  /* Asks for the rows that read_small() will read. */
  template <int N>
  __device__ __forceinline__ void prefetch (Spot spot) const
  {
    const Window x (across, spot.at.x, fmaxf (spot.box.x * across.scale, 1), N);
    const Window y (down, spot.at.y, fmaxf (spot.box.y * down.scale, 1), N);

#pragma unroll
    for (int j = 0; j < N; j++)
      prefetch_to_l2 (data[0] + (locate (x, y) + j * pitch));
  }

  /* The samples that a window takes for a box, in whole groups. */
  static __device__ __forceinline__ int count_samples (
      const ChannelAxis &axis, float box, int group)
  {
    return (int (fmaf (box, axis.scale, 1.999f)) + group - 1) / group * group;
  }

  static constexpr int COLUMNS = FIRST ? 2 : 4, ROWS = 2;

  __device__ __forceinline__ bool can_read (float2 box) const
  {
    return count_samples (across, box.x, COLUMNS) <= across.size
        && count_samples (down, box.y, ROWS) <= down.size;
  }

  /* The sum over a box of at most the size `largest`. Returns the share of it that was read, which
   * is less than 1 only where the edge is not replicated. */
  __device__ __forceinline__ float read_any (
      Spot spot, float2 largest, bool replicates, float y_scale, float *values) const
  {
    const int columns = count_samples (across, largest.x, COLUMNS);
    const int rows = count_samples (down, largest.y, ROWS);
    const Window x (across, spot.at.x, fmaxf (spot.box.x * across.scale, 1), columns);
    const Window y (down, spot.at.y, fmaxf (spot.box.y * down.scale, 1), rows);
    const float left = replicates ? 0 : x.get_share (0), top = replicates ? 0 : y.get_share (0);
    const float right = replicates ? 1 : x.get_share (columns);
    const float bottom = replicates ? 1 : y.get_share (rows);
    float x_done = left;

#pragma unroll 1
    for (int i = 0; i < columns; i += COLUMNS) {
      uint32_t offset = locate (x, y) + i * step;
      float weights[COLUMNS], y_done = top;

#pragma unroll
      for (int k = 1; k <= COLUMNS; k++) {
        const float share = k == COLUMNS && i + k == columns ? right : x.get_share (i + k);

        weights[k - 1] = (share - x_done) * X_SCALE;
        x_done = share;
      }
#pragma unroll 1
      for (int j = 0; j < rows; j += ROWS) {
#pragma unroll
        for (int k = 1; k <= ROWS; k++, offset += pitch) {
          const float share = k == ROWS && j + k == rows ? bottom : y.get_share (j + k);
          float row[COUNT];

          add_row<COLUMNS> (*this, offset, 0, weights, row);
#pragma unroll
          for (int c = 0; c < COUNT; c++)
            values[c] = fmaf (row[c], share - y_done, values[c]);
          y_done = share;
        }
      }
    }
#pragma unroll
    for (int c = 0; c < COUNT; c++)
      values[c] *= y_scale;
    return (right - left) * (bottom - top);
  }
};
