/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/tiling.h"

#include "cuda/geometry/geometry.h"
#include "cuda/render/warp/source.h"
#include "cuda/runtime/backend.h"

#define TILES_PER_MULTIPROCESSOR 4

/* A thread's set-up takes about as long as this many batches of samples. */
#define SETUP_BATCHES 2
#define CENTRE (CUV_TILING_PROBES / 2)

/* Rounding a footprint outwards to whole pixels adds up to this many along each axis. */
#define FOOTPRINT_ROUNDING 1.1

/* A staged row has up to one chunk of padding at each end, and one more for an odd count. */
#define ROW_PADDING_BYTES (3 * CUV_SOURCE_ALIGNMENT)

/* The error of a bicubic fit to a lens is about f a^4 / 250, for the focal length f and the angle a
 * that a tile spans. This is the value of f a^4 for an error that the kernels accept. */
#define CURVE_BUDGET 0.36

/* Over this many intervals between a mesh's nodes, a bicubic fits it to 1% of its amplitude. */
#define SPANS_PER_TILE 1.5

#define NOTHING_SHOWN ((CuvJacobian){ INFINITY, INFINITY, INFINITY, INFINITY })

/* The longest side of a tile at (x, y), from the angle that one pixel spans there. */
static double
find_max_side (const CuvMap *map, int x, int y)
{
  const CuvLens *lens = &map->lens;
  const CuvMatrix to_view = cuv_matrix_chain (&map->matrix, &lens->to_view);
  const double *m = to_view.m;
  const CuvVector view = cuv_matrix_apply (&to_view, x, y);
  const double length = lens->projection == CUV_VIEW_PERSPECTIVE
      ? sqrt (view.x * view.x + view.y * view.y + view.w * view.w)
      : fabs (view.w);
  const double step = sqrt (
      fmax (m[0] * m[0] + m[3] * m[3] + m[6] * m[6], m[1] * m[1] + m[4] * m[4] + m[7] * m[7]));

  return length / step * sqrt (sqrt (CURVE_BUDGET * lens->camera[8] / lens->camera[0]));
}

static CuvJacobian
probe_matrix (const CuvMatrix *matrix, CuvPoint p)
{
  return cuv_matrix_apply (matrix, p.x, p.y).w > 0 ? cuv_matrix_get_jacobian (matrix, p)
                                                   : NOTHING_SHOWN;
}

static void
set_probe (CuvTiling *self, int index, CuvJacobian j)
{
  self->probe[index].jacobian =
      (CuvJacobian){ fabsf (j.xx), fabsf (j.xy), fabsf (j.yx), fabsf (j.yy) };
}

static CuvTiling
probe_map (const CuvMap *map, int width, int height)
{
  CuvTiling self = { width, height, .max_side = INFINITY };

  for (int i = 0; i < CUV_TILING_PROBES; i++) {
    const int x = i % 3 * width / 2, y = i / 3 * height / 2;
    CuvJacobian j = NOTHING_SHOWN;
    CuvPosition at;

    self.probe[i].max_side = INFINITY;
    if (cuv_map_get_kind (map) == CUV_MAP_HOMOGRAPHY) {
      j = probe_matrix (&map->matrix, (CuvPoint){ x, y });
    } else if (cuv_map_locate (map, x, y, &at)) {
      j = cuv_map_get_footprint (map, x, y, at);
      self.probe[i].max_side = find_max_side (map, x, y);
      self.max_side = fmin (self.max_side, self.probe[i].max_side);
    }
    set_probe (&self, i, j);
  }
  return self;
}

CuvTiling
cuv_tiling_new (const CuvMap *exact, int width, int height)
{
  const CuvMap map = cuv_map_without_mesh (exact);
  CuvTiling self = probe_map (&map, width, height);

  if (exact->mesh.nodes) {
    self.max_side = fmin (self.max_side,
        SPANS_PER_TILE * exact->mesh.span / (1 << exact->mesh.sub_y)
            / cuv_tiling_get_longest_step (&self));
  }
  return self;
}

void
cuv_tiling_heed_only_quad (CuvTiling *self, const CuvMatrix *matrix, const CuvQuad *quad)
{
  const CuvPoint *corner = quad->corner;

  for (int i = 0; i < CUV_TILING_PROBES; i++) {
    const int column = i % 3, row = i / 3;

    set_probe (self, i,
        probe_matrix (matrix,
            cuv_point_mix (cuv_point_mix (corner[0], corner[1], column / 2.0),
                cuv_point_mix (corner[3], corner[2], column / 2.0), row / 2.0)));
  }
}

static double
get_step (const CuvTiling *self, int probe)
{
  return cuv_jacobian_get_box_side (self->probe[probe].jacobian);
}

/* The median probe, or the centre's if that shrinks less. */
static int
find_typical_probe (const CuvTiling *self)
{
  int typical = CENTRE;

  for (int i = 0; i < CUV_TILING_PROBES; i++) {
    int no_larger = 0;

    for (int k = 0; k < CUV_TILING_PROBES; k++)
      no_larger += get_step (self, k) <= get_step (self, i);
    if (2 * no_larger > CUV_TILING_PROBES && get_step (self, i) < get_step (self, typical))
      typical = i;
  }
  return typical;
}

void
cuv_tiling_heed_only_typical (CuvTiling *self)
{
  const int typical = find_typical_probe (self);

  if (typical != CENTRE)
    self->max_side = self->probe[typical].max_side;
  for (int i = 0; i < CUV_TILING_PROBES; i++)
    self->probe[i] = self->probe[typical];
}

gboolean
cuv_tiling_is_flatter (const CuvTiling *self, double slope)
{
  return self->probe[CENTRE].jacobian.yx < slope * self->probe[CENTRE].jacobian.xx;
}

double
cuv_tiling_get_shrink (const CuvTiling *self)
{
  return fmax (self->probe[CENTRE].jacobian.xx * self->probe[CENTRE].jacobian.yy,
      self->probe[CENTRE].jacobian.xy * self->probe[CENTRE].jacobian.yx);
}

double
cuv_tiling_get_longest_step (const CuvTiling *self)
{
  double longest = 0;

  for (int i = 0; i < CUV_TILING_PROBES; i++)
    longest = fmax (longest, get_step (self, i));
  return longest;
}

gboolean
cuv_tiling_shrinks_most_below (const CuvTiling *self)
{
  return self->probe[CENTRE + 3].jacobian.yy > self->probe[CENTRE - 3].jacobian.yy;
}

/* Estimates, from above, the bytes that a tile at one probe stages. */
static double
estimate_staged_bytes (const CuvTiling *self, int probe, int tile_width, int tile_height)
{
  const double across = tile_width - 1 + 2 * self->rim, down = tile_height - 1 + 2 * self->rim;
  const double extra = self->taps + FOOTPRINT_ROUNDING;
  const double width =
      self->probe[probe].jacobian.xx * across + self->probe[probe].jacobian.xy * down + extra;
  const double height =
      self->probe[probe].jacobian.yx * across + self->probe[probe].jacobian.yy * down + extra;

  return (width * self->bytes + ROW_PADDING_BYTES * self->rows) * height;
}

static gboolean
can_stage (const CuvTiling *self, int probe, int tile_width)
{
  return estimate_staged_bytes (self, probe, tile_width, CUV_TILE_HEIGHT_STEP)
      <= CUV_WARP_STAGE_BYTES;
}

gboolean
cuv_tiling_can_stage_centre (const CuvTiling *self, int tile_width)
{
  return can_stage (self, CENTRE, tile_width);
}

gboolean
cuv_tiling_can_stage_all (const CuvTiling *self, int tile_width)
{
  gboolean can = TRUE;

  for (int probe = 0; probe < CUV_TILING_PROBES; probe++)
    can &= can_stage (self, probe, tile_width);
  return can;
}

/* Lowers `height` until the footprint fits in shared memory at every probe. A tile that does not
 * fit is slower, but still correct. */
static int
fit_height (const CuvTiling *self, int tile_width, int height)
{
  const int step = CUV_TILE_HEIGHT_STEP;
  int stageable = 0;

  while (height > 2 * step && height > self->max_side)
    height -= step;
  for (int probe = 0; probe < CUV_TILING_PROBES; probe++) {
    if (!can_stage (self, probe, tile_width))
      continue;
    while (estimate_staged_bytes (self, probe, tile_width, height) > CUV_WARP_STAGE_BYTES)
      height -= step;
    stageable++;
  }
  return stageable > 0 ? height : step;
}

static int
count_tiles (const CuvTiling *self, int tile_width, int tile_height)
{
  return cuv_divide_up (self->width, tile_width) * cuv_divide_up (self->height, tile_height);
}

/* A taller tile spreads a block's set-up over more pixels, but there must be enough tiles to fill
 * the GPU. */
int
cuv_tiling_choose_height (
    const CuvTiling *self, const CuvDevice *device, int tile_width, int tallest)
{
  int height = tallest;

  while (height > 2 * CUV_TILE_HEIGHT_STEP
      && count_tiles (self, tile_width, height)
          < TILES_PER_MULTIPROCESSOR * device->multiprocessors)
    height -= CUV_TILE_HEIGHT_STEP;
  return fit_height (self, tile_width, height);
}

int
cuv_tiling_balance_height (const CuvTiling *self, const CuvDevice *device, int tile_width,
    int tallest, int batch, int wanted)
{
  int best = 0, least_work = G_MAXINT;

  for (int height = fit_height (self, tile_width, tallest); height > 0;
       height -= CUV_TILE_HEIGHT_STEP) {
    const int tiles =
        cuv_divide_up (count_tiles (self, tile_width, height), device->multiprocessors);
    const int batches = cuv_divide_up (tile_width * height, CUV_WARP_THREADS * batch);
    const int work = MAX (tiles, wanted) * (batches + SETUP_BATCHES);

    if (work < least_work) {
      least_work = work;
      best = height;
    }
  }
  return best;
}
