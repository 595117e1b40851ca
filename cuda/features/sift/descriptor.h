/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A keypoint's descriptor, shared by the kernels and the CPU back end. It has a histogram of 8
 * directions for each of 4 x 4 cells, in a window that is rotated by the keypoint's angle. A
 * gradient is shared among the eight bins around it by trilinear weights.
 *
 * OpenCV takes the gradient of every pixel. But a layer is blurred by the keypoint's sigma, so a
 * lattice with about two points for each squared sigma gives nearly the same descriptor, at a cost
 * that does not grow with the size. Sums are integers, so their order does not matter. */
#pragma once

#include "cuda/features/sift/gradient.h"

#define CUV_SIFT_CELLS 4
#define CUV_SIFT_CELL_BINS 8
#define CUV_SIFT_CELL_SIGMAS 3.0f

/* No bin may exceed this fraction of the descriptor's length, so that no strong edge dominates
 * (Lowe, 2004, section 6.1). */
#define CUV_SIFT_BIN_LIMIT 0.2f

/* The integer that stands for a gradient of one level. A gradient has less than 2^9 levels, and the
 * weights of one bin add up to less than 2^8. */
#define CUV_SIFT_UNIT 8192.0f

/* Point (column, row) of the lattice lies at the offset (left + column * step_x, top + row *
 * step_y) from the site, and half a step further right in odd rows. */
typedef struct {
  int left, top, step_x, step_y, columns, rows;
  float cosine, sine; /* of the keypoint's angle, in cells for each pixel */
  float turns;        /* that angle, where 1 is a full turn */
} CuvSiftLattice;

/* A gradient in the histograms. Each coordinate is split into the bin below it and a fraction. */
typedef struct {
  int column, row, bin; /* the first two may lie outside the cells, and the last wraps around */
  float column_share, row_share, bin_share;
  float weight;
} CuvSiftSample;

CUV_INLINE CuvSiftLattice
cuv_sift_lay_lattice (const CuvSiftSite *site, float angle, bool root)
{
  float cosine, sine;

  cuv_sincos_degrees (angle, &sine, &cosine);

  const float cell = CUV_SIFT_CELL_SIGMAS * site->sigma;
  /* The weights of the outer cells fade over half a cell past their edges. */
  const int reach = (int) ((CUV_SIFT_CELLS + 1) / 2.0f * cell * (fabsf (cosine) + fabsf (sine)));
  CuvSiftLattice lattice;

  /* Steps of 2 and 1 make a checkerboard. Square roots magnify the noise in weak bins, so RootSIFT
   * takes twice the points. */
  const float spacing = root ? 0.6f * site->sigma : site->sigma;

  lattice.step_x = spacing < 1.5f ? 1 : 2 * (int) (spacing / 3.5f + 1);
  lattice.step_y = (int) (spacing / 2.4f + 1);
  lattice.left = -reach;
  lattice.top = -(reach / lattice.step_y) * lattice.step_y;
  lattice.columns = 2 * reach / lattice.step_x + 1;
  lattice.rows = 2 * (reach / lattice.step_y) + 1;
  lattice.cosine = cosine / cell;
  lattice.sine = sine / cell;
  lattice.turns = angle / 360;
  return lattice;
}

/* Adding 1.5 * 2^23 to a small float leaves its nearest integer in the low bits, which costs a GPU
 * a quarter of a conversion. */
#define CUV_SIFT_ROUNDER 12582912.0f

CUV_INLINE int
cuv_sift_low_bits (float rounded)
{
  return cuv_float_bits (rounded) - cuv_float_bits (CUV_SIFT_ROUNDER);
}

/* Splits a number into an integer and a share from 0 to 1, both included. */
CUV_INLINE int
cuv_sift_split (float value, float *share)
{
  const float rounded = (value - 0.5f) + CUV_SIFT_ROUNDER;

  *share = value - (rounded - CUV_SIFT_ROUNDER);
  return cuv_sift_low_bits (rounded);
}

/* Returns false if the point of the lattice adds nothing to any cell. */
CUV_INLINE bool
cuv_sift_take_sample (const CuvSiftSite *site, const CuvSiftLattice *lattice, int column, int row,
    CuvSiftSample *sample)
{
  const int x = lattice->left + column * lattice->step_x + (row & 1) * (lattice->step_x >> 1);
  const int y = lattice->top + row * lattice->step_y;
  const float u = (float) x * lattice->cosine + (float) y * lattice->sine;
  const float v = (float) y * lattice->cosine - (float) x * lattice->sine;
  /* Slightly less than where the weights end, so that rounding cannot index past the spare
   * cells. */
  const float reach = (CUV_SIFT_CELLS + 1) / 2.0f - 0.001f, middle = (CUV_SIFT_CELLS - 1) / 2.0f;

  if ((fabsf (u) >= reach) | (fabsf (v) >= reach) | (x < site->left) | (x > site->right)
      | (y < site->top) | (y > site->bottom))
    return false;

  const CuvSiftGradient gradient = cuv_sift_gradient (site, x, y);

  sample->column = cuv_sift_split (u + middle, &sample->column_share);
  sample->row = cuv_sift_split (v + middle, &sample->row_share);
  /* The bins run opposite to our angles, since OpenCV's descriptors have y pointing up. */
  sample->bin =
      cuv_sift_split ((lattice->turns - gradient.turns) * CUV_SIFT_CELL_BINS, &sample->bin_share);
  sample->weight = CUV_SIFT_UNIT * gradient.length
      * cuv_exp2 ((u * u + v * v) * cuv_sift_falloff (CUV_SIFT_CELLS / 2.0f));
  return true;
}

/* The place of a bin among the sums. They have a ring of spare cells around the grid, and a ninth
 * bin in each cell that belongs to the first, so that adding a sample needs no tests. */
CUV_INLINE int
cuv_sift_find_sum (int column, int row, int bin)
{
  return ((row + 1) * (CUV_SIFT_CELLS + 2) + column + 1) * (CUV_SIFT_CELL_BINS + 1) + bin;
}

#define CUV_SIFT_SUMS ((CUV_SIFT_CELLS + 2) * (CUV_SIFT_CELLS + 2) * (CUV_SIFT_CELL_BINS + 1))

/* The sums lie `stride` apart. On a GPU, other threads may be adding to them too. */
CUV_INLINE void
cuv_sift_add_sample (const CuvSiftSample *sample, int *sums, int stride)
{
  int *first = sums
      + (ptrdiff_t) (stride
          * cuv_sift_find_sum (
              sample->column, sample->row, sample->bin & (CUV_SIFT_CELL_BINS - 1)));

  CUV_UNROLL
  for (int corner = 0; corner < 8; corner++) {
    const int down = corner / 4, across = corner / 2 % 2, turned = corner % 2;
    const float weight = sample->weight * (down ? sample->row_share : 1 - sample->row_share)
        * (across ? sample->column_share : 1 - sample->column_share);
    const int amount = cuv_sift_low_bits (
        weight * (turned ? sample->bin_share : 1 - sample->bin_share) + CUV_SIFT_ROUNDER);
    int *sum = first + (ptrdiff_t) (stride * cuv_sift_find_sum (across - 1, down - 1, turned));

#ifdef __cplusplus
    atomicAdd (sum, amount);
#else
    *sum += amount;
#endif
  }
}

/* Reads one of the descriptor's bins from the sums, of each of which there are `copies` side by
 * side. */
CUV_INLINE float
cuv_sift_total_bin (const int *sums, int copies, int index)
{
  const int cell = index / CUV_SIFT_CELL_BINS, bin = index % CUV_SIFT_CELL_BINS;
  const int *own = sums
      + (ptrdiff_t) (copies
          * cuv_sift_find_sum (cell % CUV_SIFT_CELLS, cell / CUV_SIFT_CELLS, bin));
  int total = 0;

  CUV_UNROLL
  for (int i = 0; i < copies; i++)
    total += own[i] + (bin == 0 ? own[copies * CUV_SIFT_CELL_BINS + i] : 0);
  return (float) total;
}

/* Applies CUV_SIFT_BIN_LIMIT to a bin, given the sum of the squares of all bins. */
CUV_INLINE float
cuv_sift_cap_bin (float bin, float sum_of_squares)
{
  const float limit = CUV_SIFT_BIN_LIMIT * sqrtf (sum_of_squares);

  return bin < limit ? bin : limit;
}

/* A capped bin's contribution to the squared length of the result. RootSIFT takes the square roots
 * of the L1-normalised bins, so that Euclidean distance between descriptors is Hellinger
 * distance. */
CUV_INLINE float
cuv_sift_square_bin (float capped, bool root)
{
  return root ? capped : capped * capped;
}

/* Gives a bin of the descriptor of length 1, from its cuv_sift_square_bin() and the sum of all of
 * those. Without any gradient, all bins are equal. */
CUV_INLINE float
cuv_sift_finish_bin (float square, float sum)
{
  return sqrtf (sum > 0 ? square / sum : 1.0f / CUV_SIFT_DESCRIPTOR_SIZE);
}
