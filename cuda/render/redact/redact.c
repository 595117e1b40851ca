/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/redact/redact.h"

#include "cuda/common/color.h"
#include "cuda/runtime/step.h"

/* Smaller cells would leave a small face or a line of text much as it was. */
#define MIN_CELL 8

static void
round_outwards (double from, double to, int size, int block, int *first, int *count)
{
  const int end = (int) MIN (ceil (CLAMP (to, 0, size) / block) * block, size);

  *first = (int) floor (CLAMP (from, 0, size) / block) * block;
  *count = to > 0 && from < size && to > from ? end - *first : 0;
}

static int
count_cells (int size, double cell)
{
  return size < 2 * MIN_CELL ? 1 : CLAMP ((int) lround (size / cell), 1, size / MIN_CELL);
}

static CuvRedactArea
make_area (const CuvImage *image, gboolean is_interlaced, CuvBounds box)
{
  const CuvChannel *chroma = &image->channel[1];
  CuvRedactArea area = { 0 };
  CuvRect *r = &area.rect;

  if (!(box.left < box.right && box.top < box.bottom))
    return area;

  /* In interlaced 4:2:0, a row of chroma belongs to every second row of four. */
  round_outwards (box.left, box.right, image->width, 1 << chroma->sub_x, &r->x, &r->width);
  round_outwards (box.top, box.bottom, image->height, 1 << (chroma->sub_y << !!is_interlaced),
      &r->y, &r->height);

  const double cell = MAX ((double) MAX (r->width, r->height) / CUV_REDACT_LONG_CELLS,
      (double) MIN (r->width, r->height) / CUV_REDACT_SHORT_CELLS);

  area.columns = count_cells (r->width, cell);
  area.rows = count_cells (r->height, cell);
  return area;
}

static gboolean
overlap (CuvRect a, CuvRect b)
{
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

static gboolean
hide_areas (CuvStream *stream, CuvRedactArgs *args, int count, GError **error)
{
  int tallest = 0;

  for (int i = 0; i < count; i++) {
    tallest = MAX (tallest, args->areas[i].rect.height);
    for (int later = i + 1; later < count; later++)
      args->areas[i].covered_by |= (guint64) overlap (args->areas[i].rect, args->areas[later].rect)
          << later;
  }
  return (args->mode == CUV_REDACT_FILL
             || CUV_RUN_STEP (stream, cuv_redact_average, CUV_REDACT_CELLS, count, CUV_TEAM_THREADS,
                 *args, error))
      && CUV_RUN_STEP (stream, cuv_redact_paint, cuv_divide_up (tallest, CUV_REDACT_ROWS), count,
          CUV_TEAM_THREADS, *args, error);
}

gboolean
cuv_redact (CuvStream *stream, const CuvImage *image, gboolean is_interlaced,
    const CuvBounds *boxes, guint count, CuvRedactMode mode, CuvBlock **scratch, GError **error)
{
  CuvRedactArgs args = { *image, mode };
  int n_areas = 0;

  if (!cuv_block_reserve (scratch, stream->device, CUV_MEMORY_DEVICE,
          CUV_REDACT_MAX_AREAS * sizeof *args.means, error))
    return FALSE;
  args.means = (gpointer) cuv_block_get_data (*scratch);
  cuv_color_from_argb (image, 0xff000000, args.black);

  for (guint i = 0; i < count; i++) {
    const CuvRedactArea area = make_area (image, is_interlaced, boxes[i]);

    if (area.rect.width > 0 && area.rect.height > 0)
      args.areas[n_areas++] = area;
    if (n_areas == CUV_REDACT_MAX_AREAS) {
      if (!hide_areas (stream, &args, n_areas, error))
        return FALSE;
      n_areas = 0;
    }
  }
  return hide_areas (stream, &args, n_areas, error);
}
