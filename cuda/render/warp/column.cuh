/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernel's fast path. A thread works down one column of a tile, a batch of samples at a
 * time, and does the three parts of a warp for each batch: locate, sample and store.
 *
 * Each part chooses among its variants once for a batch. That costs little, and the code grows with
 * the sum of the maps, layouts and outputs rather than with their product. */
#pragma once

#include "cuda/render/warp/curve.cuh"
#include "cuda/render/warp/input.cuh"
#include "cuda/render/warp/output.cuh"
#include "cuda/render/warp/resample.h"

/* The samples that one thread makes: (x, y) of the tile, and every `step` rows below. */
struct Column {
  int x, y, step;
  bool fades; /* the automatic filter scales some of its footprints down */

  __device__ __forceinline__ int get_last_row (const Rect &tile) const
  {
    return y + ((tile.height - 1 - y) & -step);
  }
};

/* Positions along a column, relative to the footprint's corner. Through a lens they are cubics, and
 * under a homography they are linear functions divided by the linear w. */
struct ColumnMap {
  bool is_curved;
  Cubic u, v;
  float w0, w1;
  Cubic u_slope, v_slope; /* the derivatives of the three by x */
  float w_slope;

  __device__ __forceinline__ ColumnMap (const TileMap &map, const TileCurve *curve, float x)
      : is_curved (curve)
  {
    if (curve) {
      u = take_column (*curve, 0, x);
      v = take_column (*curve, 1, x);
      u_slope = take_column_slope (*curve, 0, x);
      v_slope = take_column_slope (*curve, 1, x);
    } else {
      u.c[0] = fmaf (map.u[0], x, map.u[2]);
      v.c[0] = fmaf (map.v[0], x, map.v[2]);
      w0 = fmaf (map.w[0], x, map.w[2]);
      u.c[1] = map.u[1];
      v.c[1] = map.v[1];
      w1 = map.w[1];
      u_slope.c[0] = map.u[0];
      v_slope.c[0] = map.v[0];
      w_slope = map.w[0];
    }
  }

  /* Gives the positions of COUNT rows plus `bias`, which must be 0 if the footprints are used. */
  template <int COUNT>
  __device__ __forceinline__ void locate (
      const int (&rows)[COUNT], float bias, Spot *spots, CuvJacobian *footprints) const
  {
    if (is_curved) {
#pragma unroll
      for (int k = 0; k < COUNT; k++) {
        const float y = rows[k];
        const CuvJacobian j = { u_slope (y), u.get_slope (y), v_slope (y), v.get_slope (y) };

        spots[k] = { { u (y) + bias, v (y) + bias },
          { cuv_length (j.xx, j.xy), cuv_length (j.yx, j.yy) } };
        footprints[k] = j;
      }
      return;
    }

#pragma unroll
    for (int k = 0; k < COUNT; k++) {
      const float y = rows[k], scale = cuv_reciprocal (fmaf (w1, y, w0));
      const float2 at = { fmaf (fmaf (u.c[1], y, u.c[0]), scale, bias),
        fmaf (fmaf (v.c[1], y, v.c[0]), scale, bias) };
      const CuvJacobian j = { fmaf (-at.x, w_slope, u_slope.c[0]), fmaf (-at.x, w1, u.c[1]),
        fmaf (-at.y, w_slope, v_slope.c[0]), fmaf (-at.y, w1, v.c[1]) };

      spots[k] = { at, { cuv_length (j.xx, j.xy) * scale, cuv_length (j.yx, j.yy) * scale } };
      footprints[k] = { j.xx * scale, j.xy * scale, j.yx * scale, j.yy * scale };
    }
  }
};

/* One axis of a tile's footprint. Its positions include a path's BIAS. */
struct Axis {
  int first, size;                   /* the footprint's first pixel, and the input's size */
  float chroma_scale, chroma_offset; /* from a position to the samples of the later planes */
  Range luma, chroma;                /* the positions of the input's first and last samples */

  __device__ __forceinline__ Axis (int start, int length, int sub, float site, float bias)
      : first (start), size (length), chroma_scale (sub ? 0.5f : 1)
  {
    const float luma_zero = bias - first, chroma_zero = bias - (first >> sub);

    chroma_offset = fmaf ((first & sub) - site - bias, chroma_scale, bias);
    luma = { luma_zero, luma_zero + (size - 1) };
    chroma = { chroma_zero, chroma_zero + ((size - 1) >> sub) };
  }

  /* The share of a filter's taps that lie inside the input. */
  template <int N>
  __device__ __forceinline__ float get_share_inside (float position, float width) const
  {
    if constexpr (N == 2) {
      return __saturatef (fminf (position - (luma.low - 1), (luma.high + 1) - position));
    } else if constexpr (N == ANY_BOX || N == 3) {
      const float half = fminf (fmaxf (width, 1), CUV_AREA_MAX_BOX) / 2;

      return __saturatef (
          (fminf (position + half, size - first - 0.5f) - fmaxf (position - half, -first - 0.5f))
          * cuv_reciprocal (2 * half));
    } else {
      const AxisTaps<N> taps = find_axis_taps<N> (position, 0, 1);
      float inside = 0;

#pragma unroll
      for (int i = 0; i < N; i++)
        inside +=
            first + taps.index - INDEX_BIAS + i - (N == 4) < uint32_t (size) ? taps.weight[i] : 0;
      return inside;
    }
  }
};

/* At an edge, one of the two taps has almost no weight. When reading in place, that tap must lie
 * inside the input. When staging it must lie outside, since only that side is sure to be staged. */
template <typename P>
CUV_DEVICE float
clamp_to (float position, Range range)
{
  constexpr float LEAST = 1.0f / FIXED_ONE;

  return P::IN_PLACE ? fminf (fmaxf (position, range.low), range.high - LEAST)
                     : fminf (fmaxf (position, range.low - LEAST), range.high);
}

template <typename P>
struct Sampler {
  const CuvWarpGeneralArgs &args;
  Input input;
  Axis across, down;
  bool clamps, touches_border;

  __device__ __forceinline__ Sampler (
      const CuvWarpGeneralArgs &general, const TileMap &map, const Input &found)
      : args (general), input (prepare_input<P> (args.source, found)),
        across (
            map.left, args.source.plane[0].width, args.source.sub_x, args.source.site_x, P::BIAS),
        down (map.top, args.source.plane[0].height, args.source.sub_y, args.source.site_y, P::BIAS),
        clamps (map.footprint == Footprint::EDGE && P::CAN_CLAMP && args.source.clamps),
        touches_border (map.footprint == Footprint::EDGE && args.border == CUV_BORDER_CONSTANT)
  {
    /* A footprint includes a margin for chroma taps, so luma's linear taps stay this far inside
     * it. */
    constexpr int BEFORE = 2, AFTER = 1;

    if constexpr (P::N == 2) {
      touches_border &= min (map.left, map.top) < -BEFORE
          || map.left + map.width > across.size + AFTER || map.top + map.height > down.size + AFTER;
    }
  }

  __device__ __forceinline__ float get_share_outside (Spot spot) const
  {
    return 1
        - across.get_share_inside<P::N> (spot.at.x, spot.box.x)
        * down.get_share_inside<P::N> (spot.at.y, spot.box.y);
  }

  __device__ __forceinline__ void read (const Spot *spots, float share, CuvFiltered *samples) const
  {
    Spot luma[P::BATCH], chroma[P::BATCH];

#pragma unroll
    for (int k = 0; k < P::BATCH; k++) {
      luma[k] = spots[k];
      chroma[k] = { { fmaf (spots[k].at.x, across.chroma_scale, across.chroma_offset),
                        fmaf (spots[k].at.y, down.chroma_scale, down.chroma_offset) },
        { spots[k].box.x * across.chroma_scale, spots[k].box.y * down.chroma_scale } };
    }
    if (clamps) {
#pragma unroll
      for (int k = 0; k < P::BATCH; k++) {
        luma[k].at = { clamp_to<P> (luma[k].at.x, across.luma),
          clamp_to<P> (luma[k].at.y, down.luma) };
        chroma[k].at = { clamp_to<P> (chroma[k].at.x, across.chroma),
          clamp_to<P> (chroma[k].at.y, down.chroma) };
      }
    }
    read_any_packing<P> (args, input, luma, chroma, share, samples);
  }

  /* Reads a footprint of any size and slant, as a row of boxes. */
  __device__ __forceinline__ void read_boxes (
      float2 centre, CuvJacobian footprint, bool touches_border, CuvFiltered &sample) const
  {
    const CuvBoxes boxes = cuv_area_find_boxes (footprint);
    const float last = 0.5f * (boxes.count - 1), share = cuv_reciprocal (2 * last + 1);

#pragma unroll 1
    for (float i = -last; i <= last; i++) {
      const Spot spot = { { fmaf (i, boxes.dx, centre.x), fmaf (i, boxes.dy, centre.y) },
        { boxes.width, boxes.height } };

      read (&spot, share, &sample);
      if (touches_border)
        sample.outside += share * get_share_outside (spot);
    }
  }

  /* Divides out the weights that ChannelGroup::weigh() gave the colours. */
  __device__ __forceinline__ void unweigh (CuvFiltered &sample) const
  {
    const float weight = args.sampler.weighs_alpha
        ? fmaxf (sample.value[CUV_ALPHA] + CUV_ALPHA_FLOOR, CUV_ALPHA_FLOOR / 2)
        : 1;
    const float scale = Y_SCALE * cuv_reciprocal (weight);

#pragma unroll
    for (int c = 0; c < CUV_ALPHA; c++)
      sample.value[c] *= scale;
  }

  /* Gives a constant border its share of the channels that were read with a replicated edge. */
  __device__ __forceinline__ void mix_in_border (Spot spot, CuvFiltered &sample) const
  {
    if constexpr (P::N != ANY_BOX)
      sample.outside = get_share_outside (spot);
#pragma unroll
    for (int c = 0; c < CUV_ALPHA; c++) {
      if (clamps || (c > 0 && args.sampler.chroma_follows_luma))
        sample.value[c] += sample.outside * (args.sampler.border_color[c] - sample.value[c]);
    }
  }
};

CUV_DEVICE void
fade_footprint (const CuvWarpGrid &grid, Spot &spot, CuvJacobian &footprint)
{
  const float scale = cuv_warp_get_auto_scale (&grid, footprint);

  spot.box = { spot.box.x * scale, spot.box.y * scale };
  footprint = cuv_jacobian_scale (footprint, scale);
}

/* The last batch repeats the column's last row if it has to. */
template <typename P>
CUV_DEVICE void
warp_column (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile,
    const TileMap &map, const Input &input, const ColumnMap &column_map, Column column,
    bool is_clipped)
{
  const Sampler<P> sampler (args, map, input);
  const ColumnWriter writer (args.output, grid, tile, column.x);
  const bool touches_border = sampler.touches_border;
  const bool at_edge = is_clipped || (touches_border && (P::IN_PLACE || args.border_needs_share));
  const int last = column.get_last_row (tile);

#pragma unroll 1
  for (int y = column.y; y <= last; y += P::BATCH * column.step) {
    int rows[P::BATCH];
    Spot spots[P::BATCH];
    CuvJacobian footprints[P::BATCH];
    CuvFiltered samples[P::BATCH] = {};
    Units units[P::BATCH];

#pragma unroll
    for (int k = 0; k < P::BATCH; k++)
      rows[k] = k == 0 ? y : min (y + k * column.step, last);
    column_map.locate (rows, P::BIAS, spots, footprints);
    if ((P::N == 3 || P::N == ANY_BOX) && column.fades) {
#pragma unroll
      for (int k = 0; k < P::BATCH; k++)
        fade_footprint (grid, spots[k], footprints[k]);
    }

    if constexpr (P::N == ANY_BOX)
      sampler.read_boxes (spots[0].at, footprints[0], at_edge && touches_border, samples[0]);
    else
      sampler.read (spots, 1, samples);
    if constexpr (P::CHANNELS == CUV_CHANNELS_FOUR) {
#pragma unroll
      for (CuvFiltered &sample : samples)
        sampler.unweigh (sample);
    }

    if (at_edge) {
#pragma unroll
      for (int k = 0; k < P::BATCH; k++) {
#pragma unroll
        for (int c = 0; c < CUV_ALPHA; c++)
          samples[k].value[c] -= P::BIAS;
        if (touches_border)
          sampler.mix_in_border (spots[k], samples[k]);
        if (is_clipped)
          cuv_warp_clip (&args, &grid, tile.x + column.x, tile.y + rows[k], &samples[k]);
        units[k] = convert_at_edge (args, samples[k], P::CONVERTS);
      }
    } else {
      if constexpr (P::CONVERTS)
        apply_curve<P> (args.curve, samples);
      convert_inside<P> (args.output, grid.writes, samples, units);
    }
    writer.store<P::CHANNELS> (rows, units);
    /* An in-place tile is one batch high. Without the loop, the compiler does the set-up only for
     * the packing in use. */
    if constexpr (P::IN_PLACE)
      break;
  }
}
