/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The levels of a luma pyramid: how they are made, and how they are read at any scale. The kernels
 * and the CPU back end share this.
 *
 * Positions are in square pixels: y is the image's, and x is the image's times its pixel aspect
 * ratio. */
#pragma once

#include "cuda/common/luma.h"
#include "cuda/common/team.h"
#include "cuda/geometry/jacobian.h"

#define CUV_MAX_LEVELS 12

/* Marks a masked pixel, which is called void. Others hold cuv_luma16(), capped at 0xfffe. */
#define CUV_LEVEL_VOID 0xffff

/* The launch shape: a thread makes a column of pixels, and reuses the rows that they share. */
#define CUV_LEVEL_THREADS CUV_TEAM_THREADS
#define CUV_LEVEL_ROWS 4

/* The first level is made in tiles of this many rows, and one column for each thread. */
#define CUV_FIRST_LEVEL_ROWS 8

/* The most bilinear taps that one sample takes along the long axis of its footprint. */
#define CUV_MAX_TAPS 16

typedef struct {
  uint16_t *data; /* rows have no padding */
  int width, height;
} CuvLevel;

/* Each level has half the size of the one before, rounded up. */
typedef struct {
  CuvLevel level[CUV_MAX_LEVELS];
  int n_levels;
  float aspect;
} CuvLevels;

typedef struct {
  CuvImage image;
  int bit_depth;
  int halvings; /* of the image's size, before the first level */
  const uint8_t *mask;
  CuvLevel result;
} CuvFirstLevelArgs;

typedef struct {
  CuvLevel source, result;
} CuvNextLevelArgs;

/* A weighted sum of the pixels that are not void. */
typedef struct {
  uint32_t sum, weight;
} CuvLevelSum;

CUV_INLINE void
cuv_level_add (CuvLevelSum *total, CuvLevelSum part, uint32_t weight)
{
  total->sum += weight * part.sum;
  total->weight += weight * part.weight;
}

/* A pixel is void if void pixels have more than a quarter of its filter's weight. */
CUV_INLINE uint16_t
cuv_level_mean (CuvLevelSum total, uint32_t full_weight)
{
  if (total.weight == full_weight)
    return (uint16_t) ((total.sum + full_weight / 2) / full_weight);
  return 4 * total.weight >= 3 * full_weight ? (uint16_t) (total.sum / total.weight)
                                             : CUV_LEVEL_VOID;
}

/* The mean luma of a square of pixels, or void if any of them is masked. */
CUV_INLINE uint16_t
cuv_level_read_square (const CuvFirstLevelArgs *args, int halvings, int x, int y)
{
  const CuvImage *image = &args->image;
  const int side = 1 << halvings;
  uint32_t sum = 0;
  bool is_masked = false;

  for (int row = 0; row < side; row++) {
    for (int column = 0; column < side; column++) {
      const int u = cuv_clamp (x * side + column, 0, image->width - 1);
      const int v = cuv_clamp (y * side + row, 0, image->height - 1);

      sum += cuv_luma16 (image, args->bit_depth, u, v);
      is_masked |= args->mask && !args->mask[v * image->width + u];
    }
  }
  sum >>= 2 * halvings;
  return (uint16_t) (is_masked ? CUV_LEVEL_VOID : sum - (sum == CUV_LEVEL_VOID));
}

/* The same for a square that lies within an unmasked channel of bytes. */
CUV_INLINE uint16_t
cuv_level_read_bytes (const CuvChannel *luma, int halvings, int x, int y)
{
  const int side = 1 << halvings;
  const uint8_t *first = cuv_sample_address (luma, x * side, y * side);
  uint32_t sum = 0;

  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < side * side; i++)
    sum += first[i / side * luma->pitch + i % side * luma->step];
  return (uint16_t) (sum << (8 - 2 * halvings));
}

CUV_INLINE uint16_t
cuv_level_read_source (const CuvFirstLevelArgs *args, int x, int y)
{
  const CuvImage *image = &args->image;
  const int halvings = args->halvings;

  if (halvings > 2 || image->depth != 8 || image->model == CUV_MODEL_RGB || args->mask
      || (x + 1) << halvings > image->width || (y + 1) << halvings > image->height)
    return cuv_level_read_square (args, halvings, x, y);

  /* Each call has a constant size, and so becomes a plain sequence of loads. */
  return halvings == 0 ? cuv_level_read_bytes (image->channel, 0, x, y)
      : halvings == 1  ? cuv_level_read_bytes (image->channel, 1, x, y)
                       : cuv_level_read_bytes (image->channel, 2, x, y);
}

/* The first level is the reduced luma under a [1 2 1] filter, without which bilinear reads of sharp
 * or noisy pixels would pull positions towards whole numbers. A team makes one tile. */
CUV_STEP void
cuv_pyramid_first (const void *data, int block_x, int block_y)
{
  enum { COLUMNS = CUV_LEVEL_THREADS + 2, ROWS = CUV_FIRST_LEVEL_ROWS + 2 };
  const CuvFirstLevelArgs *args = (const CuvFirstLevelArgs *) data;
  const CuvLevel result = args->result;
  const int left = block_x * CUV_LEVEL_THREADS, top = block_y * CUV_FIRST_LEVEL_ROWS;
  const int rows = cuv_clamp (result.height - top, 0, CUV_FIRST_LEVEL_ROWS);
  CUV_SHARED uint16_t tile[ROWS][COLUMNS];

  CUV_TEAM_FOR (i, (rows + 2) * COLUMNS) {
    tile[i / COLUMNS][i % COLUMNS] =
        cuv_level_read_source (args, cuv_clamp (left + i % COLUMNS - 1, 0, result.width - 1),
            cuv_clamp (top + i / COLUMNS - 1, 0, result.height - 1));
  }
  cuv_team_barrier ();

  CUV_TEAM_FOR (x, cuv_clamp (result.width - left, 0, CUV_LEVEL_THREADS)) {
    CuvLevelSum above = { 0, 0 }, middle = { 0, 0 };

    for (int y = 0; y < rows + 2; y++) {
      CuvLevelSum below = { 0, 0 }, total = above;

      CUV_UNROLL_EVERYWHERE
      for (int tap = 0; tap < 3; tap++) {
        const CuvLevelSum pixel = { tile[y][x + tap], 1 };

        if (pixel.sum != CUV_LEVEL_VOID)
          cuv_level_add (&below, pixel, tap == 1 ? 2 : 1);
      }
      cuv_level_add (&total, middle, 2);
      cuv_level_add (&total, below, 1);
      if (y >= 2)
        result.data[(top + y - 2) * result.width + left + x] = cuv_level_mean (total, 16);
      above = middle;
      middle = below;
    }
  }
}

/* Each further level is the one before under a [1 3 3 1] filter. */
CUV_INLINE void
cuv_make_next_level (const CuvNextLevelArgs *args, int x, int top)
{
  const CuvLevel source = args->source;
  CuvLevelSum rows[2 * CUV_LEVEL_ROWS + 2] = { { 0, 0 } };

  CUV_UNROLL
  for (int row = 0; row < 2 * CUV_LEVEL_ROWS + 2; row++) {
    const int start = cuv_clamp (2 * top + row - 1, 0, source.height - 1) * source.width;

    CUV_UNROLL
    for (int tap = -1; tap <= 2; tap++) {
      const CuvLevelSum pixel = { source.data[start + cuv_clamp (2 * x + tap, 0, source.width - 1)],
        1 };

      if (pixel.sum != CUV_LEVEL_VOID)
        cuv_level_add (&rows[row], pixel, tap == 0 || tap == 1 ? 3 : 1);
    }
  }
  CUV_UNROLL
  for (int row = 0; row < CUV_LEVEL_ROWS; row++) {
    CuvLevelSum total = { 0, 0 };

    CUV_UNROLL
    for (int tap = 0; tap < 4; tap++)
      cuv_level_add (&total, rows[2 * row + tap], tap == 1 || tap == 2 ? 3 : 1);
    if (top + row < args->result.height)
      args->result.data[(top + row) * args->result.width + x] = cuv_level_mean (total, 64);
  }
}

/* A thread makes CUV_LEVEL_ROWS pixels of one column. */
CUV_STEP void
cuv_pyramid_next (const void *data, int block_x, int block_y)
{
  const CuvNextLevelArgs *args = (const CuvNextLevelArgs *) data;

  CUV_FOR_THREADS (thread, CUV_LEVEL_THREADS) {
    const int x = block_x * CUV_LEVEL_THREADS + thread;

    if (x < args->result.width)
      cuv_make_next_level (args, x, block_y * CUV_LEVEL_ROWS);
  }
}

/* Anisotropic filtering: a sample is the mean of a row of bilinear taps along the long axis of its
 * footprint, in the level that suits the short axis. */
typedef struct {
  CuvLevel level;
  float scale_x, scale_y, offset; /* from a position to the level's pixels */
  float tap_x, tap_y;             /* from one tap to the next, in the level's pixels */
  int taps;
} CuvSampler;

/* `footprint` takes a step of one sample to square pixels. */
CUV_INLINE CuvSampler
cuv_sampler_new (const CuvLevels *levels, CuvJacobian footprint)
{
  const CuvEllipse ellipse = cuv_jacobian_get_ellipse (footprint);
  const float minor = fminf (fmaxf (ellipse.minor, 1), CUV_MAX_SIZE);
  const int index = cuv_clamp (cuv_round (log2f (minor)), 0, levels->n_levels - 1);
  const float scale = 1 / (float) (1 << index);
  const int taps =
      cuv_round (fminf (fmaxf (ellipse.major / fmaxf (minor, 1 / scale), 1), CUV_MAX_TAPS));
  const float spacing = ellipse.major * scale / (float) taps;
  const CuvSampler sampler = { levels->level[index], scale / levels->aspect, scale, (scale - 1) / 2,
    ellipse.x * spacing / levels->aspect, ellipse.y * spacing, taps };

  return sampler;
}

/* Gives 8-bit levels, or NaN next to a void pixel. The level's edge is repeated outwards. */
CUV_INLINE float
cuv_level_read (const CuvLevel *level, float x, float y)
{
  const float last_x = (float) (level->width - 1), last_y = (float) (level->height - 1);

  /* Written so that NaN becomes 0. */
  x = x > 0 ? (x < last_x ? x : last_x) : 0;
  y = y > 0 ? (y < last_y ? y : last_y) : 0;

  const int left = (int) x, top = (int) y;
  const int right = left + 1 < level->width, down = top + 1 < level->height ? level->width : 0;
  const uint16_t *pixel = level->data + (top * level->width + left);
  const int a = pixel[0], b = pixel[right], c = pixel[down], d = pixel[down + right];
  const float upper = (float) a + (float) (b - a) * (x - (float) left);
  const float lower = (float) c + (float) (d - c) * (x - (float) left);

  if (a == CUV_LEVEL_VOID || b == CUV_LEVEL_VOID || c == CUV_LEVEL_VOID || d == CUV_LEVEL_VOID)
    return NAN;
  return (upper + (lower - upper) * (y - (float) top)) * (1.0f / 256);
}

CUV_INLINE float
cuv_sampler_read (const CuvSampler *self, float x, float y)
{
  const float back = (float) (self->taps - 1) / 2;
  float sum = 0;

  x = x * self->scale_x + self->offset - back * self->tap_x;
  y = y * self->scale_y + self->offset - back * self->tap_y;
  if (self->taps == 1)
    return cuv_level_read (&self->level, x, y);
  for (int i = 0; i < self->taps; i++)
    sum += cuv_level_read (&self->level, x + (float) i * self->tap_x, y + (float) i * self->tap_y);
  return sum / (float) self->taps;
}

/* Whether a position lies between the centres of the outermost pixels. */
CUV_INLINE bool
cuv_levels_contain (const CuvLevels *levels, float x, float y)
{
  return x >= 0 && y >= 0 && x <= (float) (levels->level[0].width - 1) * levels->aspect
      && y <= (float) (levels->level[0].height - 1);
}
