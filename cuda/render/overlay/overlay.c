/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/overlay/overlay.h"

#include "cuda/common/color.h"
#include "cuda/geometry/clip.h"
#include "cuda/render/overlay/blend.h"
#include "cuda/render/overlay/draw.h"
#include "cuda/runtime/step.h"

#define CURVE_PIECES 64

static CuvPen
make_pen (const CuvImage *image, guint32 argb)
{
  CuvPen pen = { *image };
  float color[CUV_MAX_CHANNELS];

  cuv_color_from_argb (image, argb, color);
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    pen.color[c] = cuv_sample_quantize (image, color[c]);
  return pen;
}

gboolean
cuv_overlay_keypoints (CuvStream *stream, const CuvImage *image, const CuvKeypoint *keypoints,
    const guint8 *flags, guint count, guint32 argb, GError **error)
{
  const CuvOverlayArgs args = { make_pen (image, argb), keypoints, flags,
    (int) MIN (count, G_MAXINT / CUV_OVERLAY_THREADS) };

  return CUV_RUN_OVERLAPPING_STEP (stream, cuv_overlay_draw_keypoints,
      cuv_divide_up (args.count, CUV_OVERLAY_THREADS / CUV_OVERLAY_LANES), 1, CUV_OVERLAY_THREADS,
      args, error);
}

static CuvLine
make_line (const CuvPoint *ends)
{
  return (CuvLine){ (float) ends[0].x, (float) ends[0].y, (float) (ends[1].x - ends[0].x),
    (float) (ends[1].y - ends[0].y) };
}

/* A lens bends a side of the outline, so it is drawn in pieces. Returns their number. */
static guint
bend_side (const CuvLens *lens, const CuvMatrix *map, const CuvPoint *side, CuvBounds bounds,
    CuvLine *lines)
{
  const CuvMatrix identity = CUV_MATRIX_IDENTITY;
  CuvPoint last = { 0 }, next = { 0 };
  gboolean has_last = FALSE;
  guint count = 0;

  for (int i = 0; i <= CURVE_PIECES; i++) {
    const double share = (double) i / CURVE_PIECES;
    const gboolean is_seen = cuv_lens_to_frame (lens,
        cuv_matrix_apply (map, side[0].x + share * (side[1].x - side[0].x),
            side[0].y + share * (side[1].y - side[0].y)),
        &next);
    CuvPoint ends[2] = { last, next };

    if (has_last && is_seen && cuv_map_line_to_input (&identity, bounds, ends))
      lines[count++] = make_line (ends);
    last = next;
    has_last = is_seen;
  }
  return count;
}

static gboolean
draw_lines (CuvStream *stream, const CuvOutlineArgs *args, guint count, GError **error)
{
  return CUV_RUN_OVERLAPPING_STEP (stream, cuv_overlay_draw_lines, CUV_OVERLAY_LINE_BLOCKS, count,
      CUV_OVERLAY_THREADS, *args, error);
}

/* Lines outside these bounds touch no pixel. */
static CuvBounds
get_line_bounds (const CuvImage *image)
{
  const double margin = CUV_OVERLAY_LINE_RADIUS + 0.5;

  return (CuvBounds){ -margin, -margin, image->width - 1 + margin, image->height - 1 + margin };
}

gboolean
cuv_overlay_outline (CuvStream *stream, const CuvImage *image, const CuvLens *lens,
    const CuvMatrix *matrix, CuvSize reference, guint32 argb, GError **error)
{
  const double right = reference.width - 0.5, bottom = reference.height - 0.5;
  const CuvPoint corners[] = { { -0.5, -0.5 }, { right, -0.5 }, { right, bottom },
    { -0.5, bottom } };
  const CuvBounds bounds = get_line_bounds (image);
  CuvOutlineArgs args = { make_pen (image, argb) };
  const CuvMatrix map = cuv_map_from_view (matrix, (CuvSize){ image->width, image->height });
  guint count = 0;

  for (int i = 0; i < 4; i++) {
    CuvPoint ends[2] = { corners[i], corners[(i + 1) % 4] };

    if (lens->model != CUV_LENS_NONE) {
      if (!draw_lines (stream, &args, bend_side (lens, &map, ends, bounds, args.lines), error))
        return FALSE;
    } else if (cuv_map_line_to_input (&map, bounds, ends)) {
      args.lines[count++] = make_line (ends);
    }
  }
  return draw_lines (stream, &args, count, error);
}

/* Lengthens a side by the line's radius at each end, so that corners are closed. */
static gboolean
find_side (const CuvQuad *quad, int index, CuvBounds bounds, CuvPoint ends[2])
{
  const CuvPoint from = quad->corner[index], to = quad->corner[(index + 1) % 4];
  const double length = hypot (to.x - from.x, to.y - from.y);
  const double share = length > 0 ? CUV_OVERLAY_LINE_RADIUS / length : 0;
  const CuvPoint extra = { share * (to.x - from.x), share * (to.y - from.y) };

  ends[0] = (CuvPoint){ from.x - extra.x, from.y - extra.y };
  ends[1] = (CuvPoint){ to.x + extra.x, to.y + extra.y };
  return isfinite (length) && cuv_map_line_to_input (&CUV_MATRIX_IDENTITY, bounds, ends);
}

gboolean
cuv_overlay_quads (CuvStream *stream, const CuvImage *image, const CuvQuad *quads, guint n_quads,
    guint32 argb, GError **error)
{
  if (n_quads == 0)
    return TRUE;

  CuvOutlineArgs args = { make_pen (image, argb) };
  guint count = 0;

  for (gsize i = 0; i < 4 * (gsize) n_quads; i++) {
    CuvPoint ends[2];

    if (find_side (&quads[i / 4], (int) (i % 4), get_line_bounds (image), ends))
      args.lines[count++] = make_line (ends);
    if (count == CUV_OVERLAY_MAX_LINES) {
      if (!draw_lines (stream, &args, count, error))
        return FALSE;
      count = 0;
    }
  }
  return draw_lines (stream, &args, count, error);
}

gboolean
cuv_overlay_blend (CuvStream *stream, const CuvImage *image, const CuvImage *picture, int x, int y,
    float opacity, GError **error)
{
  const CuvChannel *chroma = &image->channel[MIN (image->n_channels - 1, 1)];
  const int left = (int) CLAMP (x, 0, image->width), top = (int) CLAMP (y, 0, image->height);
  const int right = (int) CLAMP ((gint64) x + picture->width, 0, image->width);
  const int bottom = (int) CLAMP ((gint64) y + picture->height, 0, image->height);

  if (left >= right || top >= bottom)
    return TRUE;

  CuvBlendArgs args = { *image, *picture, x, y, left >> chroma->sub_x, top >> chroma->sub_y,
    opacity, cuv_color_needs_curve (image, picture) };

  if (args.converts)
    cuv_color_curve (image, picture, &args.curve, &args.color);
  else
    cuv_color_matrix (image, picture, &args.color);
  return CUV_RUN_STEP (stream, cuv_overlay_blend_picture,
      cuv_divide_up (((right - 1) >> chroma->sub_x) + 1 - args.first_column, CUV_BLEND_THREADS),
      ((bottom - 1) >> chroma->sub_y) + 1 - args.first_row, CUV_BLEND_THREADS, args, error);
}
