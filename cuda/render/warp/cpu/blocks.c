/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All samples of a run go through as many boxes and blocks as the largest needs. Those that need
 * fewer give the rest a weight of 0. sample/area.h describes the boxes and the reduced copies. */
#include "cuda/render/warp/cpu/blocks.h"

#include <glib.h>

#include "cuda/common/vectorised.h"
#include "cuda/render/warp/cpu/fetch.h"

/* The CuvBoxes of each sample. For the cubic filter it is one box, which holds all the taps. */
typedef struct {
  CuvRunFloats width, height, dx, dy;
  CuvRunInts count;      /* 0 for a marked sample */
  CuvRunInts copy;       /* the reduced copy, or -1 */
  CuvRunFloats coarsest; /* a sample of chroma or of the copy is at most this many pixels wide */
} Boxes;

/* One box of each sample, at a position like those of CuvRunPositions. */
typedef struct {
  CuvRunPositions at;
  CuvRunFloats share; /* of the sample; it is 0 if the sample has no such box */
} Box;

/* The taps of a box along one axis of a channel, as in CuvSpan. For the cubic filter, `start` is
 * the position past the second tap. */
typedef struct {
  CuvRunInts first;
  CuvRunFloats start, end, scale;
  int count; /* the most that any has */
} Axis;

/* Two neighbouring taps along an axis, both of which exist. */
typedef struct {
  CuvRunInts first;
  CuvRunFloats weight[2];
} Pair;

/* What the taps are read from: the input, or one of its reduced copies. */
typedef struct {
  bool is_copy;
  CuvChannel channel[CUV_MAX_CHANNELS];
  int byte[CUV_MAX_CHANNELS];
} Source;

CUV_INLINE void
set_boxes (Boxes *self, int i, CuvBoxes boxes)
{
  self->width.at[i] = boxes.width;
  self->height.at[i] = boxes.height;
  self->dx.at[i] = boxes.dx;
  self->dy.at[i] = boxes.dy;
  self->count.at[i] = boxes.count;
  self->copy.at[i] = -1;
  self->coarsest.at[i] = 2;
}

/* A copy that is one sample wide or high has no blocks, so it is left to the plain sampler. */
static void
choose_copies (const CuvImageSampler *sampler, Boxes *boxes, CuvRunInts *marks)
{
  const int shorter_side = MIN (sampler->image.width, sampler->image.height);

  CUV_FOR_RUN (i) {
    const CuvBoxes own = { boxes->width.at[i], boxes->height.at[i] };
    const int copy = cuv_area_choose_copy (sampler, own);
    const float widest = cuv_area_get_widest_box (sampler, copy);

    boxes->width.at[i] = cuv_min (own.width, widest);
    boxes->height.at[i] = cuv_min (own.height, widest);
    boxes->copy.at[i] = copy;
    if (copy >= 0) {
      boxes->coarsest.at[i] = (float) cuv_area_get_reduction (copy);
      marks->at[i] |= (float) shorter_side <= boxes->coarsest.at[i] ? CUV_NEEDS_PLAIN : 0;
    }
  }
}

CUV_INLINE void
find_area_boxes (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid,
    const CuvRunFootprints *restrict footprints, Boxes *restrict boxes, CuvRunInts *marks)
{
  const int is_auto = args->is_auto;
  int is_wide = 0;

  CUV_FOR_RUN (i) {
    const CuvJacobian j = { footprints->xx.at[i], footprints->xy.at[i], footprints->yx.at[i],
      footprints->yy.at[i] };
    const float scale = cuv_warp_get_auto_scale (grid, j);
    const CuvBoxes own = cuv_area_find_boxes (cuv_jacobian_scale (j, is_auto ? scale : 1));

    set_boxes (boxes, i, own);
    is_wide |= cuv_max (own.width, own.height) > CUV_AREA_MAX_BOX;
  }
  if (is_wide)
    choose_copies (&args->sampler, boxes, marks);
}

/* Marks the samples that show nothing, and those whose taps may reach a border that does not repeat
 * the edge. One pixel of margin allows for chroma's siting and for odd sizes. */
CUV_INLINE void
mark_outside (const CuvImageSampler *sampler, const CuvRunPositions *restrict at,
    Boxes *restrict boxes, CuvRunInts *restrict marks)
{
  const float half_x = (float) sampler->image.width / 2, half_y = (float) sampler->image.height / 2;
  const float x = (float) at->x + 0.5f - half_x, y = (float) at->y + 0.5f - half_y;
  const int edge = sampler->border == CUV_BORDER_REPLICATE ? 0 : CUV_NEEDS_PLAIN;
  const int border = sampler->border == CUV_BORDER_CONSTANT ? CUV_IN_BORDER : 0;

  CUV_FOR_RUN (i) {
    const float gaps = (float) (boxes->count.at[i] - 1), coarsest = boxes->coarsest.at[i];
    const float reach_x =
        (gaps * fabsf (boxes->dx.at[i]) + cuv_max (boxes->width.at[i], coarsest)) / 2 + 1;
    const float reach_y =
        (gaps * fabsf (boxes->dy.at[i]) + cuv_max (boxes->height.at[i], coarsest)) / 2 + 1;
    const float beyond_x = fabsf (x + at->dx.at[i]) - half_x,
                beyond_y = fabsf (y + at->dy.at[i]) - half_y;
    const int mark = marks->at[i] | (isnan (beyond_x) ? CUV_IN_BORDER : 0)
        | (cuv_max (beyond_x + reach_x, beyond_y + reach_y) > 0 ? edge : 0)
        | (cuv_max (beyond_x - reach_x, beyond_y - reach_y) > 1 ? border : 0);

    marks->at[i] = mark;
    boxes->count.at[i] = mark ? 0 : boxes->count.at[i];
  }
}

CUV_INLINE void
place_box (const CuvRunPositions *restrict at, const Boxes *restrict boxes, int copy, int index,
    Box *restrict box)
{
  box->at.x = at->x;
  box->at.y = at->y;
  CUV_FOR_RUN (i) {
    const int count = boxes->count.at[i], exists = (boxes->copy.at[i] == copy) & (index < count);
    const float offset = (float) index - 0.5f * (float) (count - 1), share = 1 / (float) count;
    const float dx = at->dx.at[i] + offset * boxes->dx.at[i];
    const float dy = at->dy.at[i] + offset * boxes->dy.at[i];

    box->at.dx.at[i] = exists ? dx : 0;
    box->at.dy.at[i] = exists ? dy : 0;
    box->share.at[i] = exists ? share : 0;
  }
}

/* How one axis of a channel lies on the input's pixels. */
typedef struct {
  int size, sub;
  float site;
  int pixels; /* of the input, if the channel is a reduced copy's, or else 0 */
} Side;

/* `is_copy` and `sub` are the side's, as constants. */
CUV_INLINE void
find_spans (Side side, bool is_copy, int sub, int whole, const CuvRunFloats *restrict part,
    const CuvRunFloats *restrict width, const CuvRunFloats *restrict share, Axis *restrict axis)
{
  int most = 0;

  CUV_FOR_RUN (i) {
    const CuvSpan span = is_copy
        ? cuv_span_in_copy (whole, part->at[i], width->at[i], side.size, side.pixels)
        : cuv_span_in_channel (whole, part->at[i], width->at[i], sub, side.site);

    axis->first.at[i] = span.first;
    axis->start.at[i] = span.start;
    axis->end.at[i] = span.end;
    axis->scale.at[i] = span.scale;
    most = MAX (most, span.count & -(share->at[i] > 0));
  }
  axis->count = most;
}

/* The cubic filter's taps, as cuv_filter_find_taps() has them. */
CUV_INLINE void
find_points (Side side, int whole, const CuvRunFloats *restrict part, Axis *restrict axis)
{
  const float scale = side.sub ? 0.5f : 1, shift = side.sub ? (float) (whole & 1) - side.site : 0;
  const int first = (whole >> side.sub) - 1;

  CUV_FOR_RUN (i) {
    const float position = (part->at[i] + shift) * scale, below = floorf (position);

    axis->first.at[i] = first + (int) below;
    axis->start.at[i] = position - below;
  }
  axis->count = cuv_tap_count (CUV_INTERPOLATION_CUBIC);
}

CUV_INLINE void
find_axis (bool is_cubic, Side side, int whole, const CuvRunFloats *part, const CuvRunFloats *width,
    const CuvRunFloats *share, Axis *axis)
{
  if (is_cubic)
    find_points (side, whole, part, axis);
  else if (side.pixels)
    find_spans (side, true, 0, whole, part, width, share, axis);
  else if (side.sub)
    find_spans (side, false, 1, whole, part, width, share, axis);
  else
    find_spans (side, false, 0, whole, part, width, share, axis);
}

/* Takes the taps `k` and `k` + 1. A tap outside the channel gives its weight to the edge. */
CUV_INLINE void
find_pair (const Axis *restrict axis, bool is_cubic, int k, int size, Pair *restrict pair)
{
  if (is_cubic) {
    CUV_FOR_RUN (i) {
      float weight[4];

      cuv_cubic_weights (axis->start.at[i], weight);
      pair->weight[0].at[i] = k ? weight[2] : weight[0];
      pair->weight[1].at[i] = k ? weight[3] : weight[1];
    }
  } else {
    CUV_FOR_RUN (i) {
      const float start = axis->start.at[i], end = axis->end.at[i];

      pair->weight[0].at[i] = cuv_run_get_overlap (start, end, k) * axis->scale.at[i];
      pair->weight[1].at[i] = cuv_run_get_overlap (start, end, k + 1) * axis->scale.at[i];
    }
  }
  CUV_FOR_RUN (i) {
    const int first = axis->first.at[i] + k;
    const float near = pair->weight[0].at[i], far = pair->weight[1].at[i];
    const float moved = (first < 0 ? far : 0) - (first > size - 2 ? near : 0);

    pair->first.at[i] = cuv_clamp (first, 0, size - 2);
    pair->weight[0].at[i] = near + moved;
    pair->weight[1].at[i] = far - moved;
  }
}

CUV_INLINE void
find_block (const Pair *restrict across, const Pair *restrict down,
    const CuvRunFloats *restrict share, CuvRunTaps *restrict taps)
{
  taps->x = across->first;
  taps->y = down->first;
  CUV_FOR_RUN (i) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      taps->weight[k].at[i] =
          across->weight[k % 2].at[i] * (down->weight[k / 2].at[i] * share->at[i]);
  }
}

CUV_INLINE void
add_taps (const CuvRunLayout layout, const CuvRunTaps *restrict taps, CuvRunFloats *restrict sum)
{
  CUV_FOR_RUN (i)
    sum->at[i] += cuv_run_sum_taps (&layout, taps, i);
}

/* Changes the weights to those of premultiplied colours. */
CUV_INLINE void
weigh_by_alpha (const CuvRunLayout layout, CuvRunTaps *restrict taps)
{
  CUV_FOR_RUN (i) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      taps->weight[k].at[i] *= cuv_run_get_tap (&layout, k, i) + CUV_ALPHA_FLOOR;
  }
}

/* Adds a block of the channels in the mask `reads`. Alpha comes first, since it may weigh the rest.
 */
CUV_INLINE void
add_block (const CuvImageSampler *sampler, const Source *source, unsigned reads, CuvRunTaps *taps,
    CuvRunFloats sums[CUV_MAX_CHANNELS])
{
  const uint8_t *fetched = NULL;
  CuvRunWords words;

  for (int k = 0; k < CUV_MAX_CHANNELS; k++) {
    const int c = (k + CUV_ALPHA) % CUV_MAX_CHANNELS;

    if (!(reads >> c & 1))
      continue;

    const CuvChannel channel = source->channel[c];
    const uint8_t *plane = channel.data - source->byte[c];
    const CuvRunLayout layout =
        cuv_run_get_any_layout (&words, &sampler->image, channel.step, source->byte[c]);

    if (!fetched || plane != fetched)
      cuv_run_fetch (fetched = plane, channel, taps, &words);
    add_taps (layout, taps, &sums[c]);
    if (c == CUV_ALPHA && sampler->weighs_alpha)
      weigh_by_alpha (layout, taps);
  }
}

/* The channels in the mask `reads` have one subsampling. */
CUV_INLINE void
add_box (const CuvWarpGeneralArgs *args, const Source *source, unsigned reads, const Boxes *boxes,
    const Box *box, CuvRunFloats sums[CUV_MAX_CHANNELS])
{
  const CuvImage *image = &args->sampler.image;
  const CuvChannel *channel = &source->channel[__builtin_ctz (reads)];
  const bool is_cubic = args->interpolation == CUV_INTERPOLATION_CUBIC;
  Axis across, down;
  Pair columns, rows;
  CuvRunTaps taps;

  find_axis (is_cubic,
      (Side){ channel->width, channel->sub_x, channel->site_x, source->is_copy ? image->width : 0 },
      box->at.x, &box->at.dx, &boxes->width, &box->share, &across);
  find_axis (is_cubic,
      (Side){
          channel->height, channel->sub_y, channel->site_y, source->is_copy ? image->height : 0 },
      box->at.y, &box->at.dy, &boxes->height, &box->share, &down);

  for (int y = 0; y < down.count; y += 2) {
    find_pair (&down, is_cubic, y, channel->height, &rows);
    for (int x = 0; x < across.count; x += 2) {
      find_pair (&across, is_cubic, x, channel->width, &columns);
      find_block (&columns, &rows, &box->share, &taps);
      add_block (&args->sampler, source, reads, &taps, sums);
    }
  }
}

static Source
get_source (const CuvWarpRunArgs *args, int copy)
{
  const CuvImageSampler *sampler = &args->general.sampler;
  const CuvChannel first = cuv_area_find_copy (sampler, copy, 0);
  Source source = { copy >= 0 };

  for (int c = 0; c < sampler->image.n_channels; c++) {
    source.channel[c] = copy < 0 ? sampler->image.channel[c] : cuv_area_get_copy_channel (first, c);
    source.byte[c] = copy < 0 ? args->byte[c] : 0;
  }
  return source;
}

/* Adds the samples that read that copy, or the input for -1. */
CUV_INLINE void
add_source (const CuvWarpRunArgs *args, unsigned reads, const CuvRunPositions *at,
    const Boxes *boxes, int copy, CuvRunFloats sums[CUV_MAX_CHANNELS])
{
  int most = 0;

  CUV_FOR_RUN (i)
    most = MAX (most, boxes->count.at[i] & -(boxes->copy.at[i] == copy));
  if (most == 0)
    return;

  const Source source = get_source (args, copy);
  const unsigned chroma =
      source.channel[1].sub_x || source.channel[1].sub_y ? 1u << 1 | 1u << 2 : 0;
  const unsigned groups[] = { reads & ~chroma, reads & chroma };
  Box box;

  for (int index = 0; index < most; index++) {
    place_box (at, boxes, copy, index, &box);
    for (int k = 0; k < 2; k++) {
      if (groups[k])
        add_box (&args->general, &source, groups[k], boxes, &box, sums);
    }
  }
}

static CUV_VECTORISED void
filter (const CuvWarpRunArgs *args, const CuvWarpGrid *grid, const CuvRunPositions *at,
    const CuvRunFootprints *footprints, CuvRunFloats *restrict values, CuvRunInts *marks)
{
  const CuvImageSampler *sampler = &args->general.sampler;
  const CuvInterpolation interpolation = args->general.interpolation;
  Boxes boxes;

  if (interpolation == CUV_INTERPOLATION_AREA) {
    find_area_boxes (&args->general, grid, footprints, &boxes, marks);
  } else {
    /* The taps of chroma are two pixels apart. */
    const float side = 2 * (float) cuv_tap_count (interpolation);

    CUV_FOR_RUN (i)
      set_boxes (&boxes, i, (CuvBoxes){ side, side, 0, 0, 1 });
  }
  mark_outside (sampler, at, &boxes, marks);

  memset (values, 0, CUV_MAX_CHANNELS * sizeof *values);
  for (int copy = -1; copy < sampler->n_copies; copy++)
    add_source (args, grid->reads, at, &boxes, copy, values);
  if (!sampler->weighs_alpha)
    return;

  CUV_FOR_RUN (i) {
    const float scale = cuv_filter_get_unweighing (values[CUV_ALPHA].at[i]);

    CUV_UNROLL_EVERYWHERE
    for (int c = 0; c < CUV_ALPHA; c++)
      values[c].at[i] *= scale;
  }
}

void
cuv_run_filter_in_blocks (const CuvWarpRunArgs *args, const CuvWarpGrid *grid,
    const CuvRunPositions *at, const CuvRunFootprints *footprints,
    CuvRunFloats values[CUV_MAX_CHANNELS], CuvRunInts *marks)
{
  filter (args, grid, at, footprints, values, marks);
}
