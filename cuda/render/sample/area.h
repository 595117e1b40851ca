/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The area filter of the plain sampler: an image's mean over the footprint of an output sample.
 *
 * A footprint is replaced by an upright box of the same spread, whose mean is a separable sum. A
 * box is at least one sample wide, and is then the linear filter. A long and slanted footprint,
 * which one box would blur, is cut into a row of pieces. A large box is read from a reduced copy of
 * the input, so the cost is bounded at any shrink. */
#pragma once

#include "cuda/render/sample/point.h"

/* Boxes up to this many pixels wide are read from the image itself. For larger ones there are
 * reduced copies, each this many times smaller than the one before, with rows aligned to this. */
#define CUV_AREA_MAX_BOX 16
#define CUV_AREA_REDUCTION 4
#define CUV_AREA_COPY_ALIGNMENT 128

/* Plain scaling reads each pixel about once, whatever the boxes, so there they may be wider. */
#define CUV_AREA_MAX_WIDE_BOX 64

/* The automatic filter is linear up to the first shrink, and area from the second on. */
#define CUV_AUTO_LINEAR_SHRINK 1.5f
#define CUV_AUTO_AREA_SHRINK 1.75f

/* A footprint is cut if its box is this many times its area, into at most this many pieces. */
#define CUV_AREA_MAX_WASTE 1.5f
#define CUV_AREA_MAX_PIECES 8

typedef struct {
  float width, height; /* of each, in the input's pixels */
  float dx, dy;        /* from one to the next */
  int count;
} CuvBoxes;

/* How many times the box of a footprint exceeds it, where neither is thinner than a pixel. */
CUV_INLINE float
cuv_area_get_waste (CuvJacobian j)
{
  const float longest = fmaxf (fmaxf (cuv_length (j.xx, j.yx), cuv_length (j.xy, j.yy)), 1);

  return fmaxf (cuv_length (j.xx, j.xy), 1) * fmaxf (cuv_length (j.yx, j.yy), 1)
      * cuv_reciprocal (fmaxf (fabsf (cuv_jacobian_determinant (j)), longest));
}

CUV_INLINE CuvBoxes
cuv_area_find_boxes (CuvJacobian j)
{
  CuvBoxes boxes = { 0, 0, 0, 0, 1 };

  if (cuv_area_get_waste (j) > CUV_AREA_MAX_WASTE) {
    const float across = cuv_length (j.xx, j.yx), down = cuv_length (j.xy, j.yy);
    const float ratio = fmaxf (across, down) * cuv_reciprocal (fmaxf (fminf (across, down), 1));
    /* The margin keeps a whole ratio from being rounded up. */
    const float count = ceilf (fminf (0.9999f * ratio, CUV_AREA_MAX_PIECES));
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
  return fmaxf (cuv_length (j.xx, j.yx) * per_x, cuv_length (j.xy, j.yy) * per_y);
}

/* The automatic filter is the area filter over a footprint that is scaled by this. For a small
 * shrink its box is then one pixel, which is the linear filter, and the box grows without a jump.
 */
CUV_INLINE float
cuv_area_get_auto_scale (CuvJacobian j, float shrink)
{
  const float to_one_pixel =
      cuv_reciprocal (fmaxf (fmaxf (cuv_length (j.xx, j.xy), cuv_length (j.yx, j.yy)), 1));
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
  width = fmaxf (width, 1);

  const float start = part + 0.5f - width / 2, first = floorf (start);
  const CuvSpan span = { whole + (int) first, (int) ceilf (start - first + width), start - first,
    start - first + width, cuv_reciprocal (width) };
  return span;
}

CUV_INLINE float
cuv_span_weigh (CuvSpan span, int i)
{
  return (fminf (span.end, (float) (i + 1)) - fmaxf (span.start, (float) i)) * span.scale;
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
  float width = fmaxf (boxes.width, boxes.height);
  int copy = -1;

  /* The margin keeps a shrink of exactly the limit exact, whatever the rounding. */
  if (width < CUV_AREA_MAX_BOX + 0.01f)
    return copy;
  for (; copy + 1 < sampler->n_copies && width > CUV_AREA_MAX_BOX / 2.0f + 0.01f; copy++)
    width /= CUV_AREA_REDUCTION;
  return copy;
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

/* The mean of the input channels in the mask `reads` over one box. */
CUV_INLINE void
cuv_area_sample_box (const CuvImageSampler *sampler, unsigned reads, CuvPosition at, CuvBoxes boxes,
    int copy, int float_bytes, CuvFiltered *sample)
{
  const CuvChannel reduced = cuv_area_find_copy (sampler, copy, float_bytes);
  const CuvChannel alpha =
      copy < 0 ? sampler->image.channel[CUV_ALPHA] : cuv_area_get_copy_channel (reduced, CUV_ALPHA);

  sample->outside = 0;

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const CuvChannel channel =
        copy < 0 ? sampler->image.channel[c] : cuv_area_get_copy_channel (reduced, c);
    const CuvBorder border = cuv_filter_get_border (sampler, c);
    const bool is_read = reads >> c & 1;
    float sum = 0, inside_x = 0, inside_y = 0;

    /* The first channel tells how much is border, even if it is not read. */
    if (is_read || c == 0) {
      const CuvSpan across = copy < 0
          ? cuv_span_in_channel (at.x, at.dx, boxes.width, channel.sub_x, channel.site_x)
          : cuv_span_in_copy (at.x, at.dx, boxes.width, channel.width, sampler->image.width);
      const CuvSpan down = copy < 0
          ? cuv_span_in_channel (at.y, at.dy, boxes.height, channel.sub_y, channel.site_y)
          : cuv_span_in_copy (at.y, at.dy, boxes.height, channel.height, sampler->image.height);

      for (int j = 0; j < down.count; j++) {
        const int y = cuv_border_index (down.first + j, channel.height, border);
        float row = 0;

        if (y < 0)
          continue;
        inside_x = 0;
        for (int i = 0; i < across.count; i++) {
          const int x = cuv_border_index (across.first + i, channel.width, border);
          const float weight = x < 0 ? 0 : cuv_span_weigh (across, i);

          if (is_read && x >= 0)
            row = cuv_add_weighted (row, weight,
                cuv_filter_read_tap (sampler, &channel, &alpha, c, x, y, float_bytes), float_bytes);
          inside_x += weight;
        }
        sum = cuv_add_weighted (sum, cuv_span_weigh (down, j), row, float_bytes);
        inside_y += cuv_span_weigh (down, j);
      }
    }
    cuv_filter_finish_channel (sampler, c, sum, inside_x * inside_y, sample);
  }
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
  /* This bounds the work where the copies that a box would need are missing. */
  const float widest =
      (float) ((sampler->reads_wide_boxes ? CUV_AREA_MAX_WIDE_BOX : CUV_AREA_MAX_BOX)
          << 2 * (copy + 1));
  CuvFiltered sum = { { 0, 0, 0, 0 }, 0 };

  if (cuv_area_is_border (sampler, centre, footprint)) {
    cuv_sample_border (sampler, mean);
    return;
  }
  boxes.width = fminf (boxes.width, widest);
  boxes.height = fminf (boxes.height, widest);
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
