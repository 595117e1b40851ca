/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The later steps of a correlation, which correlate fields over all shifts by the fast Fourier
 * transform (Cooley and Tukey, 1965): rows forward; columns forward, multiplied and back; rows
 * back; and the peaks. The forward transform leaves the frequencies in bit-reversed order, and the
 * inverse takes them so. */
#pragma once

#include "cuda/motion/correlate/field.h"

#define CUV_GRID_LOG2 7
#define CUV_GRID (1 << CUV_GRID_LOG2)
#define CUV_MAX_LAYERS 224

/* The rows or columns that one team transforms. */
#define CUV_GRID_LINES 16
#define CUV_GRID_TEAMS (CUV_GRID / CUV_GRID_LINES)

/* A high-pass filter attenuates frequencies below CUV_SLOWEST_WAVE cycles across the grid, since
 * any two pictures share them. Whitening divides by the magnitude plus CUV_WHITE_FLOOR, so weak
 * frequencies are not amplified. Chosen by hand. */
#define CUV_SLOWEST_WAVE 6.0f
#define CUV_WHITE_FLOOR 100.0f

/* A field resampled onto the grid, with their centres aligned. A step to the right on the grid is
 * the step (a, b) in the field. */
typedef struct {
  float a, b;
  uint8_t field;
  uint8_t partner; /* the layer that it is correlated with */
  bool
      whitens; /* phase correlation (Kuglin and Hines, 1975), which suppresses repeating patterns */
} CuvLayer;

/* The partner's sample p fits the layer's sample p + (x, y). */
typedef struct {
  float x, y, value;
} CuvPeak;

/* What a correlation gives for one layer. */
typedef struct {
  CuvPeak peaks[CUV_GRID];         /* local maxima, in no order, among them the highest; or zeros */
  float rms;                       /* over all shifts */
  float energy[CUV_GRID_TEAMS][2]; /* partial sums of both layers' autocorrelations at 0 */
} CuvSurface;

typedef struct {
  CuvComplex twiddle[CUV_GRID / 2];
  const CuvComplex *fields;
  int field_size;
  bool ignores_polarity;
  int n_partners;       /* the first layers, which have no partner themselves */
  CuvComplex *grids;    /* one for each layer */
  float *values;        /* a grid for each of the later layers */
  float kept;           /* the share of the last correlation's values that is added to them */
  CuvSurface *surfaces; /* pinned memory, for the same layers */
  CuvLayer layer[CUV_MAX_LAYERS];
} CuvFourierArgs;

/* The odd length puts the positions of one line in different banks. */
typedef struct {
  float re[CUV_GRID][CUV_GRID_LINES + 1], im[CUV_GRID][CUV_GRID_LINES + 1];
} CuvLines;

CUV_INLINE void
cuv_fourier_transform (const CuvComplex *twiddle, CuvLines *lines, bool is_inverse)
{
  cuv_team_barrier ();
  CUV_UNROLL
  for (int stage = 0; stage < CUV_GRID_LOG2; stage++) {
    const int bit = is_inverse ? stage : CUV_GRID_LOG2 - 1 - stage;

    CUV_TEAM_FOR_TABLE (pair, CUV_GRID / 2, line, CUV_GRID_LINES)
    {
      const int low = pair & ((1 << bit) - 1), i = 2 * pair - low, k = i + (1 << bit);
      const CuvComplex w = twiddle[low << (CUV_GRID_LOG2 - 1 - bit)];
      const CuvComplex a = { lines->re[i][line], lines->im[i][line] };
      const CuvComplex b = { lines->re[k][line], lines->im[k][line] };

      if (is_inverse) {
        const CuvComplex turned = { b.re * w.re + b.im * w.im, b.im * w.re - b.re * w.im };

        lines->re[i][line] = a.re + turned.re;
        lines->im[i][line] = a.im + turned.im;
        lines->re[k][line] = a.re - turned.re;
        lines->im[k][line] = a.im - turned.im;
      } else {
        lines->re[i][line] = a.re + b.re;
        lines->im[i][line] = a.im + b.im;
        lines->re[k][line] = (a.re - b.re) * w.re - (a.im - b.im) * w.im;
        lines->im[k][line] = (a.im - b.im) * w.re + (a.re - b.re) * w.im;
      }
    }
    cuv_team_barrier ();
  }
}

CUV_INLINE CuvComplex *
cuv_grid_at (const CuvFourierArgs *args, int layer, int x, int y)
{
  return args->grids + ((layer * CUV_GRID + y) * CUV_GRID + x);
}

/* The mean of the 2 x 2 samples around a position, or that one sample if the layer is the field
 * itself. */
CUV_INLINE CuvComplex
cuv_layer_read (const CuvFourierArgs *args, CuvLayer layer, float x, float y)
{
  const int size = args->field_size, reach = size > CUV_GRID;
  const float centre = (float) (size - reach) / 2;
  const float u = centre + layer.a * x - layer.b * y, v = centre + layer.b * x + layer.a * y;
  CuvComplex sum = { 0, 0 };

  if (u >= 0 && v >= 0 && u < (float) (size - reach) && v < (float) (size - reach)) {
    const CuvComplex *at = args->fields + ((layer.field * size + (int) v) * size + (int) u);
    const int down = reach * size;

    sum.re = (at[0].re + at[reach].re + at[down].re + at[down + reach].re) / 4;
    sum.im = (at[0].im + at[reach].im + at[down].im + at[down + reach].im) / 4;
  }
  return sum;
}

CUV_STEP void
cuv_correlate_rows (const void *data, int team, int index)
{
  const CuvFourierArgs *args = (const CuvFourierArgs *) data;
  const CuvLayer layer = args->layer[index];
  const float length = cuv_length (layer.a, layer.b), c = layer.a / length, s = layer.b / length;
  const CuvComplex turn = { args->ignores_polarity ? c * c - s * s : c,
    args->ignores_polarity ? 2 * c * s : s };
  const float middle = (float) (CUV_GRID - 1) / 2;
  CUV_SHARED CuvLines lines;

  CUV_TEAM_FOR_TABLE (line, CUV_GRID_LINES, x, CUV_GRID)
  {
    const CuvComplex z = cuv_layer_read (
        args, layer, (float) x - middle, (float) (team * CUV_GRID_LINES + line) - middle);

    lines.re[x][line] = z.re * turn.re + z.im * turn.im;
    lines.im[x][line] = z.im * turn.re - z.re * turn.im;
  }
  cuv_fourier_transform (args->twiddle, &lines, false);
  CUV_TEAM_FOR_TABLE (line, CUV_GRID_LINES, x, CUV_GRID)
  {
    const CuvComplex z = { lines.re[x][line], lines.im[x][line] };

    *cuv_grid_at (args, index, x, team * CUV_GRID_LINES + line) = z;
  }
}

/* The squared frequency at a position in bit-reversed order. */
CUV_INLINE float
cuv_get_squared_frequency (int position)
{
  int frequency = 0;

  for (int bit = 0; bit < CUV_GRID_LOG2; bit++)
    frequency |= (position >> bit & 1) << (CUV_GRID_LOG2 - 1 - bit);
  frequency -= frequency < CUV_GRID / 2 ? 0 : CUV_GRID;
  return (float) (frequency * frequency);
}

CUV_STEP void
cuv_correlate_columns (const void *data, int team, int index)
{
  const CuvFourierArgs *args = (const CuvFourierArgs *) data;
  const int own = args->n_partners + index, left = team * CUV_GRID_LINES;
  const CuvLayer layer = args->layer[own];
  CUV_SHARED CuvLines lines[2];
  CUV_SHARED float squares[CUV_GRID];
  float energy[2] = { 0, 0 };

  CUV_TEAM_FOR (i, CUV_GRID)
    squares[i] = cuv_get_squared_frequency (i);
  for (int side = 0; side < 2; side++) {
    CUV_TEAM_FOR_TABLE (y, CUV_GRID, line, CUV_GRID_LINES)
    {
      const CuvComplex z = *cuv_grid_at (args, side ? layer.partner : own, left + line, y);

      lines[side].re[y][line] = z.re;
      lines[side].im[y][line] = z.im;
    }
    cuv_fourier_transform (args->twiddle, &lines[side], false);
  }

  CUV_TEAM_FOR (i, CUV_GRID * CUV_GRID_LINES) {
    const int y = i / CUV_GRID_LINES, line = i % CUV_GRID_LINES;
    const CuvComplex a = { lines[0].re[y][line], lines[0].im[y][line] };
    const CuvComplex b = { lines[1].re[y][line], lines[1].im[y][line] };
    const float aa = a.re * a.re + a.im * a.im, bb = b.re * b.re + b.im * b.im;
    const float square = squares[y] + squares[left + line];
    const float gain = square
        / ((square + CUV_SLOWEST_WAVE * CUV_SLOWEST_WAVE)
            * (layer.whitens ? sqrtf (aa * bb) + CUV_WHITE_FLOOR : 1));

    energy[0] += gain * aa;
    energy[1] += gain * bb;
    lines[0].re[y][line] = gain * (a.re * b.re + a.im * b.im);
    lines[0].im[y][line] = gain * (a.im * b.re - a.re * b.im);
  }
  cuv_team_sum (energy, 2);
  for (int side = 0; side < 2 && cuv_team_is_leader (); side++)
    args->surfaces[index].energy[team][side] = energy[side];

  cuv_fourier_transform (args->twiddle, &lines[0], true);
  CUV_TEAM_FOR_TABLE (y, CUV_GRID, line, CUV_GRID_LINES)
  {
    const CuvComplex z = { lines[0].re[y][line], lines[0].im[y][line] };

    *cuv_grid_at (args, own, left + line, y) = z;
  }
}

CUV_STEP void
cuv_correlate_values (const void *data, int team, int index)
{
  const CuvFourierArgs *args = (const CuvFourierArgs *) data;
  float *values = args->values + (index * CUV_GRID + team * CUV_GRID_LINES) * CUV_GRID;
  CUV_SHARED CuvLines lines;

  CUV_TEAM_FOR_TABLE (line, CUV_GRID_LINES, x, CUV_GRID)
  {
    const CuvComplex z =
        *cuv_grid_at (args, args->n_partners + index, x, team * CUV_GRID_LINES + line);

    lines.re[x][line] = z.re;
    lines.im[x][line] = z.im;
  }
  cuv_fourier_transform (args->twiddle, &lines, true);
  CUV_TEAM_FOR_TABLE (line, CUV_GRID_LINES, x, CUV_GRID)
  {
    float *value = &values[line * CUV_GRID + x];

    *value = lines.re[x][line] + (args->kept > 0 ? args->kept * *value : 0);
  }
}

CUV_INLINE float
cuv_surface_at (const float *values, int x, int y)
{
  return values[(y & (CUV_GRID - 1)) * CUV_GRID + (x & (CUV_GRID - 1))];
}

CUV_INLINE bool
cuv_surface_has_peak (const float *values, int x, int y, float value)
{
  bool is_highest = true;

  for (int i = 0; i < 9; i++)
    is_highest &= cuv_surface_at (values, x + i % 3 - 1, y + i / 3 - 1) <= value;
  return is_highest;
}

/* The shift of a peak at `index`, by the parabola through it and its neighbours. */
CUV_INLINE float
cuv_surface_get_shift (int index, float before, float value, float after)
{
  const float curvature = 2 * value - before - after;
  const int whole = ((index + CUV_GRID / 2) & (CUV_GRID - 1)) - CUV_GRID / 2;

  return (float) whole + (curvature > 0 ? (after - before) / (2 * curvature) : 0);
}

/* A thread keeps the highest peak on one slanted line. Peaks tend to share rows and columns, so a
 * thread for each row or column would lose most of them. */
CUV_STEP void
cuv_correlate_peaks (const void *data, int index, int unused)
{
  const CuvFourierArgs *args = (const CuvFourierArgs *) data;
  const float *values = args->values + index * CUV_GRID * CUV_GRID;
  const int slant = 37;
  float squares = 0;

  CUV_TEAM_FOR (line, CUV_GRID) {
    CuvPeak best = { 0, 0, 0 };
    int best_y = 0;

    for (int y = 0; y < CUV_GRID; y++) {
      const float value = cuv_surface_at (values, line + slant * y, y);

      squares += value * value;
      if (value > best.value && cuv_surface_has_peak (values, line + slant * y, y, value)) {
        best.value = value;
        best_y = y;
      }
    }

    const int x = line + slant * best_y, y = best_y;

    if (best.value > 0) {
      best.x = cuv_surface_get_shift (
          x, cuv_surface_at (values, x - 1, y), best.value, cuv_surface_at (values, x + 1, y));
      best.y = cuv_surface_get_shift (
          y, cuv_surface_at (values, x, y - 1), best.value, cuv_surface_at (values, x, y + 1));
    }
    args->surfaces[index].peaks[line] = best;
  }
  cuv_team_sum (&squares, 1);
  if (cuv_team_is_leader ())
    args->surfaces[index].rms = sqrtf (squares) / CUV_GRID;
}
