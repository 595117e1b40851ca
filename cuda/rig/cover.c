/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rectangle is found on a coarse grid, and each side is then moved to the exact place. */
#include "cuda/rig/cover.h"

/* The size of that grid. Chosen by hand, and exercised by the tests named test_cover_*. */
#define GRID_NODES 16000

/* The rectangle keeps this many pixels from where the cameras end, for the renderer's mesh. */
#define MARGIN 1

typedef struct {
  const CuvRig *rig;
  CuvChart chart;
  CuvSize size;
} Problem;

enum { LEFT, TOP, RIGHT, BOTTOM, SIDES };

/* The sides are inclusive, in pixels. */
typedef struct {
  int side[SIDES];
} Box;

static gboolean
is_filled (const Problem *problem, int x, int y)
{
  CuvRay ray;

  cuv_chart_find_ray (&problem->chart, (CuvSpot){ (float) x, (float) y }, &ray);
  CUV_FOR_CAMERAS (i, problem->rig->placed) {
    if (cuv_rig_camera_sees (&problem->rig->camera[i], (CuvVector){ ray.x, ray.y, ray.z }))
      return TRUE;
  }
  return FALSE;
}

/* Finds the largest rectangle under a histogram, for each row. `heights` counts the filled nodes
 * that end at that row in each column. A column's rectangle extends over the neighbours that are at
 * least as high. */
static Box
search_grid (const Problem *problem, int step)
{
  const int columns = (problem->size.width - 1) / step + 1;
  g_autofree int *heights = g_new0 (int, columns);
  Box best = { { 0, 0, problem->size.width - 1, problem->size.height - 1 } };
  int most = 0;

  for (int y = 0; y < problem->size.height; y += step) {
    for (int i = 0; i < columns; i++)
      heights[i] = is_filled (problem, i * step, y) ? heights[i] + 1 : 0;
    for (int i = 0; i < columns; i++) {
      int left = i, right = i;

      while (left > 0 && heights[left - 1] >= heights[i])
        left--;
      while (right + 1 < columns && heights[right + 1] >= heights[i])
        right++;
      if ((right - left) * (heights[i] - 1) > most) {
        most = (right - left) * (heights[i] - 1);
        best = (Box){ { left * step, y - (heights[i] - 1) * step, right * step, y } };
      }
    }
  }
  return best;
}

static gboolean
is_side_filled (const Problem *problem, const Box *box, int side)
{
  const int axis = side % 2, at = box->side[side];
  const int first = box->side[!axis], last = box->side[2 + !axis];

  for (int i = first; i < last + 2; i += 2) {
    if (!(axis ? is_filled (problem, MIN (i, last), at) : is_filled (problem, at, MIN (i, last))))
      return FALSE;
  }
  return TRUE;
}

/* Moves a side outwards as far as it is filled, by a binary search over a few steps of the grid. */
static void
move_side (const Problem *problem, Box *box, int side, int step)
{
  const int outwards = side >= RIGHT ? 1 : -1;
  const int end =
      side < RIGHT ? 0 : (side == RIGHT ? problem->size.width : problem->size.height) - 1;

  for (int length = 1 << g_bit_storage (step); length > 0; length /= 2) {
    Box moved = *box;

    moved.side[side] += outwards * MIN (length, abs (end - box->side[side]));
    if (is_side_filled (problem, &moved, side))
      *box = moved;
  }
}

CuvCanvas
cuv_canvas_cover (const CuvCanvas *canvas, const CuvRig *rig)
{
  const CuvSize size = canvas->size;
  const int step = (int) ceil (sqrt ((double) size.width * size.height / GRID_NODES));
  const CuvMatrix to_rig = cuv_matrix_transpose (canvas->rotation);
  Problem problem = { rig, cuv_canvas_get_chart (canvas, size, 1), size };

  cuv_matrix_to_floats (&to_rig, problem.chart.rotation);

  Box box = search_grid (&problem, step);
  CuvCanvas cropped = *canvas;

  /* A notch in the outline may reach in between two nodes, so start one step further inside. */
  for (int side = 0; side < SIDES; side++) {
    if (box.side[2 + side % 2] - box.side[side % 2] > 4 * step)
      box.side[side] += side >= RIGHT ? -step : step;
  }
  for (int side = 0; side < SIDES; side++)
    move_side (&problem, &box, side, step);

  const gboolean is_ring = canvas->projection != CUV_VIEW_PERSPECTIVE && box.side[LEFT] == 0
      && box.side[RIGHT] == size.width - 1;
  const gboolean is_sphere = is_ring && box.side[TOP] == 0 && box.side[BOTTOM] == size.height - 1;
  const int width = box.side[RIGHT] - box.side[LEFT] + 1 - (is_ring ? 0 : 2 * MARGIN);
  const int height = box.side[BOTTOM] - box.side[TOP] + 1 - (is_sphere ? 0 : 2 * MARGIN);

  cropped.size = (CuvSize){ MAX (width & ~1, 2), MAX (height & ~1, 2) };
  cropped.centre.x += (box.side[LEFT] + box.side[RIGHT] - (size.width - 1)) / (2 * canvas->focal);
  cropped.centre.y += (box.side[TOP] + box.side[BOTTOM] - (size.height - 1)) / (2 * canvas->focal);
  cropped.covers = TRUE;
  return cropped;
}
