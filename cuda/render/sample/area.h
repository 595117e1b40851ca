/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The area filter of the plain sampler: an image's mean over the footprint of an output sample.
 *
 * A footprint is replaced by an axis-aligned box of the same variance along x and y, whose mean is
 * a separable sum. A box is at least one sample wide, and is then the linear filter. A long and
 * slanted footprint, which one box would blur, is split into a row of boxes, as in anisotropic
 * filtering. A large box is read from a reduced copy of the input (a mipmap), so the cost is
 * bounded at any shrink. */
#pragma once

#include "cuda/render/sample/point.h"

/* Boxes up to MAX_BOX pixels wide are read from the image itself, and larger ones from reduced
 * copies. Each copy is REDUCTION times smaller than the one before, with rows aligned to
 * COPY_ALIGNMENT bytes. */
#define CUV_AREA_MAX_BOX 16
#define CUV_AREA_REDUCTION 4
#define CUV_AREA_COPY_ALIGNMENT 128

/* Plain scaling reads each pixel about once, whatever the boxes, so there they may be wider. */
#define CUV_AREA_MAX_WIDE_BOX 64

/* The automatic filter is linear up to the first shrink, and area from the second on. */
#define CUV_AUTO_LINEAR_SHRINK 1.5f
#define CUV_AUTO_AREA_SHRINK 1.75f

/* A footprint is split, into at most MAX_PIECES boxes, if one box would exceed MAX_WASTE times its
 * area. */
#define CUV_AREA_MAX_WASTE 1.5f
#define CUV_AREA_MAX_PIECES 8

typedef struct {
  float width, height; /* of each, in the input's pixels */
  float dx, dy;        /* from one to the next */
  int count;
} CuvBoxes;

/* The area of a footprint's box over its own. Both count as at least one pixel thick. */
CUV_INLINE float
cuv_area_get_waste (CuvJacobian j)
{
  const float longest = cuv_max (cuv_max (cuv_length (j.xx, j.yx), cuv_length (j.xy, j.yy)), 1);

  return cuv_max (cuv_length (j.xx, j.xy), 1) * cuv_max (cuv_length (j.yx, j.yy), 1)
      * cuv_reciprocal (cuv_max (fabsf (cuv_jacobian_determinant (j)), longest));
}

CUV_INLINE CuvBoxes
cuv_area_find_boxes (CuvJacobian j)
{
  CuvBoxes boxes = { 0, 0, 0, 0, 1 };

  if (cuv_area_get_waste (j) > CUV_AREA_MAX_WASTE) {
    const float across = cuv_length (j.xx, j.yx), down = cuv_length (j.xy, j.yy);
    const float ratio =
        cuv_max (across, down) * cuv_reciprocal (cuv_max (cuv_min (across, down), 1));
    /* The margin keeps a whole ratio from being rounded up. */
    const float count = ceilf (cuv_min (0.9999f * ratio, CUV_AREA_MAX_PIECES));
    const float share = cuv_reciprocal (count);

    boxes.count = (int) count;
    if (across > down) {
      boxes.dx = j.xx *= share;
      boxes.dy = j.yx *= share;
    } else {
      boxes.dx = j.xy *= share;
      boxes.dy = j.yy *= share;
    }
  }
  boxes.width = cuv_length (j.xx, j.xy);
  boxes.height = cuv_length (j.yx, j.yy);
  return boxes;
}

/* The most input pixels that an output pixel spans along one of its sides. `per_x` and `per_y`
 * are 1 over the output pixels that the footprint stands for. */
CUV_INLINE float
cuv_area_get_shrink (CuvJacobian j, float per_x, float per_y)
{
  return cuv_max (cuv_length (j.xx, j.yx) * per_x, cuv_length (j.xy, j.yy) * per_y);
}

/* The automatic filter is the area filter over a footprint that is scaled by this. For a small
 * shrink its box is then one pixel, which is the linear filter, and the box grows without a jump.
 */
CUV_INLINE float
cuv_area_get_auto_scale (CuvJacobian j, float shrink)
{
  const float to_one_pixel = cuv_reciprocal (cuv_max (cuv_jacobian_get_box_side (j), 1));
  const float share = cuv_saturate (
      (shrink - CUV_AUTO_LINEAR_SHRINK) * (1 / (CUV_AUTO_AREA_SHRINK - CUV_AUTO_LINEAR_SHRINK)));

  return to_one_pixel + share * (1 - to_one_pixel);
}

/* A box along one axis. Sample `first` + i has the weight cuv_span_weigh (i). */
typedef struct {
  int first, count;
  float start, end; /* from the near edge of sample `first` */
  float scale;      /* 1 over the width */
} CuvSpan;

CUV_INLINE CuvSpan
cuv_span_new (int whole, float part, float width)
{
  width = cuv_max (width, 1);

  const float start = part + 0.5f - width / 2, first = floorf (start);
  const CuvSpan span = { whole + (int) first, (int) ceilf (start - first + width), start - first,
    start - first + width, cuv_reciprocal (width) };
  return span;
}

CUV_INLINE float
cuv_span_weigh (CuvSpan span, int i)
{
  return (cuv_min (span.end, (float) (i + 1)) - cuv_max (span.start, (float) i)) * span.scale;
}

/* The span of a box in the samples of one channel of the input. */
CUV_INLINE CuvSpan
cuv_span_in_channel (int whole, float part, float width, int sub, float site)
{
  return sub ? cuv_span_new (whole >> 1, 0.5f * (part + (float) (whole & 1) - site), width / 2)
             : cuv_span_new (whole, part, width);
}

/* The same in a copy that has `reduced` samples for the input's `size`. */
CUV_INLINE CuvSpan
cuv_span_in_copy (int whole, float part, float width, int reduced, int size)
{
  const float scale = (float) reduced * cuv_reciprocal ((float) size);

  return cuv_span_new (0, ((float) whole + part + 0.5f) * scale - 0.5f, width * scale);
}

/* Returns the number of the reduced copy for boxes, or -1 for the input itself. Boxes in a copy are
 * kept to half the width, since they are not exact anyway. */
CUV_INLINE int
cuv_area_choose_copy (const CuvImageSampler *sampler, CuvBoxes boxes)
{
  float width = cuv_max (boxes.width, boxes.height);
  int copy = -1;

  /* The margin keeps a shrink of exactly the limit exact, whatever the rounding. */
  if (width < CUV_AREA_MAX_BOX + 0.01f)
    return copy;
  for (; copy + 1 < sampler->n_copies && width > CUV_AREA_MAX_BOX / 2.0f + 0.01f; copy++)
    width /= CUV_AREA_REDUCTION;
  return copy;
}

/* A sample of that copy is at most this many pixels wide. */
CUV_INLINE int
cuv_area_get_reduction (int copy)
{
  return 1 << 2 * (copy + 1);
}

/* Boxes are cut to this width, which bounds the work where the copies that they need are missing.
 */
CUV_INLINE float
cuv_area_get_widest_box (const CuvImageSampler *sampler, int copy)
{
  return (float) ((sampler->reads_wide_boxes ? CUV_AREA_MAX_WIDE_BOX : CUV_AREA_MAX_BOX)
      * cuv_area_get_reduction (copy));
}

/* Describes the first channel of a reduced copy. The others follow, each a whole plane of that
 * size. */
CUV_INLINE CuvChannel
cuv_area_find_copy (const CuvImageSampler *sampler, int copy, int float_bytes)
{
  CuvChannel plane = { sampler->copies, 0,
    float_bytes                    ? float_bytes
        : sampler->image.depth > 8 ? 2
                                   : 1,
    sampler->image.width, sampler->image.height };

  for (int i = 0; i <= copy; i++) {
    plane.data += (size_t) sampler->image.n_channels * plane.pitch * plane.height;
    plane.width = (plane.width + CUV_AREA_REDUCTION - 1) / CUV_AREA_REDUCTION;
    plane.height = (plane.height + CUV_AREA_REDUCTION - 1) / CUV_AREA_REDUCTION;
    plane.pitch =
        (plane.width * plane.step + CUV_AREA_COPY_ALIGNMENT - 1) & -CUV_AREA_COPY_ALIGNMENT;
  }
  return plane;
}

CUV_INLINE CuvChannel
cuv_area_get_copy_channel (CuvChannel first, int c)
{
  first.data += (size_t) c * first.pitch * first.height;
  return first;
}

/* Leaves out the samples that lie in a constant border. None may remain. */
CUV_INLINE CuvSpan
cuv_span_trim (CuvSpan span, int size, CuvBorder border)
{
  if (border == CUV_BORDER_CONSTANT) {
    const int skipped = cuv_clamp (-span.first, 0, span.count);

    span.count = cuv_clamp (size - span.first, skipped, span.count) - skipped;
    span.first += skipped;
    span.start = cuv_max (span.start - (float) skipped, 0);
    span.end = cuv_min (span.end - (float) skipped, (float) span.count);
  }
  return span;
}

/* The sum of its weights. */
CUV_INLINE float
cuv_span_get_share (CuvSpan span)
{
  return cuv_max (span.end - span.start, 0) * span.scale;
}

typedef struct {
  int index;
  float weight;
} CuvSpanTap;

/* The span has been trimmed. A tap past its end has weight 0 and a valid index. */
CUV_INLINE CuvSpanTap
cuv_span_get_tap (CuvSpan span, int i, int size, CuvBorder border)
{
  const CuvSpanTap tap = { cuv_border_index (span.first + (i < span.count ? i : 0), size, border),
    i < span.count ? cuv_span_weigh (span, i) : 0 };

  return tap;
}

/* A box is read in blocks of taps. They share the work on their rows and columns, and a GPU has all
 * their loads in flight at once. */
#define CUV_AREA_BLOCK_COLUMNS 4
#define CUV_AREA_BLOCK_ROWS 2
#define CUV_AREA_BLOCK_TAPS (CUV_AREA_BLOCK_COLUMNS * CUV_AREA_BLOCK_ROWS)

typedef struct {
  CuvSpanTap column[CUV_AREA_BLOCK_COLUMNS], row[CUV_AREA_BLOCK_ROWS];
} CuvAreaBlock;

CUV_INLINE void
cuv_area_load_block (const CuvImageSampler *sampler, const CuvChannel *channel, int c,
    const CuvAreaBlock *block, int float_bytes, float *values)
{
  CUV_UNROLL_EVERYWHERE
  for (int k = 0; k < CUV_AREA_BLOCK_TAPS; k++) {
    values[k] =
        cuv_filter_load (sampler, channel, c, block->column[k % CUV_AREA_BLOCK_COLUMNS].index,
            block->row[k / CUV_AREA_BLOCK_COLUMNS].index, float_bytes);
  }
}

CUV_INLINE float
cuv_area_sum_block (const CuvImageSampler *sampler, const CuvChannel *channel,
    const CuvChannel *alpha, int c, const CuvAreaBlock *block, int float_bytes)
{
  float values[CUV_AREA_BLOCK_TAPS], alphas[CUV_AREA_BLOCK_TAPS], sum = 0;

  cuv_area_load_block (sampler, channel, c, block, float_bytes, values);
  if (sampler->weighs_alpha && c != CUV_ALPHA) {
    cuv_area_load_block (sampler, alpha, CUV_ALPHA, block, float_bytes, alphas);
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < CUV_AREA_BLOCK_TAPS; k++)
      values[k] *= cuv_filter_weigh (sampler, alphas[k]);
  }
  CUV_UNROLL_EVERYWHERE
  for (int j = 0; j < CUV_AREA_BLOCK_ROWS; j++) {
    float row = 0;

    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i < CUV_AREA_BLOCK_COLUMNS; i++) {
      row = cuv_add_weighted (
          row, block->column[i].weight, values[j * CUV_AREA_BLOCK_COLUMNS + i], float_bytes);
    }
    sum = cuv_add_weighted (sum, block->row[j].weight, row, float_bytes);
  }
  return sum;
}

/* The weighted sum of channel c over a box. */
CUV_INLINE float
cuv_area_sum_box (const CuvImageSampler *sampler, const CuvChannel *channel,
    const CuvChannel *alpha, int c, CuvSpan across, CuvSpan down, int float_bytes)
{
  const CuvBorder border = cuv_filter_get_border (sampler, c);
  CuvAreaBlock block;
  float sum = 0;

  CUV_NO_UNROLL
  for (int i = 0; i < across.count; i += CUV_AREA_BLOCK_COLUMNS) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < CUV_AREA_BLOCK_COLUMNS; k++)
      block.column[k] = cuv_span_get_tap (across, i + k, channel->width, border);

    CUV_NO_UNROLL
    for (int j = 0; j < down.count; j += CUV_AREA_BLOCK_ROWS) {
      CUV_UNROLL_EVERYWHERE
      for (int k = 0; k < CUV_AREA_BLOCK_ROWS; k++)
        block.row[k] = cuv_span_get_tap (down, j + k, channel->height, border);
      sum += cuv_area_sum_block (sampler, channel, alpha, c, &block, float_bytes);
    }
  }
  return sum;
}

/* The mean of the input channels in the mask `reads` over one box. */
CUV_INLINE void
cuv_area_sample_box (const CuvImageSampler *sampler, unsigned reads, CuvPosition at, CuvBoxes boxes,
    int copy, int float_bytes, CuvFiltered *sample)
{
  const CuvChannel reduced = cuv_area_find_copy (sampler, copy, float_bytes);
  const CuvChannel alpha =
      copy < 0 ? sampler->image.channel[CUV_ALPHA] : cuv_area_get_copy_channel (reduced, CUV_ALPHA);
  float sums[CUV_MAX_CHANNELS] = { 0 }, inside[CUV_MAX_CHANNELS] = { 0 };

  /* The first channel tells how much is border, even if it is not read. */
  CUV_NO_UNROLL
  for (int c = 0; c == 0 || reads >> c; c++) {
    const CuvChannel channel =
        copy < 0 ? sampler->image.channel[c] : cuv_area_get_copy_channel (reduced, c);
    const CuvBorder border = cuv_filter_get_border (sampler, c);
    const CuvSpan across = cuv_span_trim (copy < 0
            ? cuv_span_in_channel (at.x, at.dx, boxes.width, channel.sub_x, channel.site_x)
            : cuv_span_in_copy (at.x, at.dx, boxes.width, channel.width, sampler->image.width),
        channel.width, border);
    const CuvSpan down = cuv_span_trim (copy < 0
            ? cuv_span_in_channel (at.y, at.dy, boxes.height, channel.sub_y, channel.site_y)
            : cuv_span_in_copy (at.y, at.dy, boxes.height, channel.height, sampler->image.height),
        channel.height, border);
    const float share = cuv_span_get_share (across) * cuv_span_get_share (down);
    const float sum = reads >> c & 1
        ? cuv_area_sum_box (sampler, &channel, &alpha, c, across, down, float_bytes)
        : 0;

    /* Indexing by c would move the arrays out of a GPU's registers. */
    CUV_UNROLL
    for (int k = 0; k < CUV_MAX_CHANNELS; k++) {
      sums[k] = k == c ? sum : sums[k];
      inside[k] = k == c ? share : inside[k];
    }
  }

  sample->outside = 0;
  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    cuv_filter_finish_channel (sampler, c, sums[c], inside[c], sample);
  cuv_filter_unweigh (sampler, sample);
}

/* Whether a footprint lies wholly in a constant border. The margin allows for chroma's wider boxes.
 */
CUV_INLINE bool
cuv_area_is_border (const CuvImageSampler *sampler, CuvPosition at, CuvJacobian j)
{
  const float x = (float) at.x + at.dx, reach_x = 0.75f * (fabsf (j.xx) + fabsf (j.xy)) + 3;
  const float y = (float) at.y + at.dy, reach_y = 0.75f * (fabsf (j.yx) + fabsf (j.yy)) + 3;

  return sampler->border == CUV_BORDER_CONSTANT
      && (x < -reach_x || y < -reach_y || x > (float) sampler->image.width + reach_x
          || y > (float) sampler->image.height + reach_y);
}

/* The mean of the input channels in the mask `reads` over a footprint. */
CUV_INLINE void
cuv_sample_area_as (const CuvImageSampler *sampler, unsigned reads, CuvPosition centre,
    CuvJacobian footprint, int float_bytes, CuvFiltered *mean)
{
  CuvBoxes boxes = cuv_area_find_boxes (footprint);
  const int copy = cuv_area_choose_copy (sampler, boxes);
  const float widest = cuv_area_get_widest_box (sampler, copy);
  CuvFiltered sum = { { 0, 0, 0, 0 }, 0 };

  if (cuv_area_is_border (sampler, centre, footprint)) {
    cuv_sample_border (sampler, mean);
    return;
  }
  boxes.width = cuv_min (boxes.width, widest);
  boxes.height = cuv_min (boxes.height, widest);
  for (int i = 0; i < boxes.count; i++) {
    const float offset = (float) i - 0.5f * (float) (boxes.count - 1);
    CuvPosition at = centre;
    CuvFiltered sample;

    at.dx += offset * boxes.dx;
    at.dy += offset * boxes.dy;
    cuv_area_sample_box (sampler, reads, at, boxes, copy, float_bytes, &sample);
    cuv_filter_add (sampler, &sum, &sample, cuv_reciprocal ((float) boxes.count));
  }
  cuv_filter_unweigh (sampler, &sum);
  *mean = sum;
}

CUV_INLINE void
cuv_sample_area (const CuvImageSampler *sampler, unsigned reads, CuvPosition centre,
    CuvJacobian footprint, CuvFiltered *mean)
{
  cuv_sample_area_as (sampler, reads, centre, footprint, 0, mean);
}
