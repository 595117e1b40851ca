/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A keypoint's descriptor, shared by the kernels and the CPU back end. It has a histogram of 8
 * directions for each of 4 x 4 cells, in a frame that is turned by the keypoint's angle. A gradient
 * is shared among the eight bins around it by trilinear weights.
 *
 * OpenCV takes the gradient of every pixel. But a layer is blurred by the keypoint's sigma, so a
 * lattice with about two points for each squared sigma gives nearly the same descriptor, at a cost
 * that does not grow with the size. Sums are integers, so their order does not matter. */
#pragma once

#include "cuda/sift/gradient.h"

#define CUV_SIFT_CELLS 4
#define CUV_SIFT_CELL_BINS 8
#define CUV_SIFT_CELL_SIGMAS 3.0f

/* No bin may exceed this share of the descriptor's length, so that a few strong edges do not rule.
 */
#define CUV_SIFT_BIN_LIMIT 0.2f

/* The integer that stands for a gradient of one level. A gradient has less than 2^9 levels, and the
 * weights of one bin add up to less than 2^8. */
#define CUV_SIFT_UNIT 8192.0f

/* Point (column, row) of the lattice lies at the offset (left + column * step_x, top + row *
 * step_y) from the site, and half a step further right in odd rows. */
typedef struct {
  int left, top, step_x, step_y, columns, rows;
  float cosine, sine; /* of the keypoint's angle, in cells for each pixel */
  float turns;        /* that angle */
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
  const float cosine = cosf (angle * CUV_RADIANS_PER_DEGREE),
              sine = sinf (angle * CUV_RADIANS_PER_DEGREE);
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
  const float reach = (CUV_SIFT_CELLS + 1) / 2.0f, middle = (CUV_SIFT_CELLS - 1) / 2.0f;

  if (fabsf (u) >= reach || fabsf (v) >= reach || x < site->left || x > site->right || y < site->top
      || y > site->bottom)
    return false;

  const CuvSiftGradient gradient = cuv_sift_gradient (site, x, y);

  sample->column = cuv_sift_split (u + middle, &sample->column_share);
  sample->row = cuv_sift_split (v + middle, &sample->row_share);
  /* The bins run against our angles, since OpenCV's descriptors have y pointing up. */
  sample->bin =
      cuv_sift_split ((lattice->turns - gradient.turns) * CUV_SIFT_CELL_BINS, &sample->bin_share);
  sample->weight = CUV_SIFT_UNIT * gradient.length
      * cuv_exp2 ((u * u + v * v) * cuv_sift_falloff (CUV_SIFT_CELLS / 2.0f));
  return true;
}

/* Bin b of cell c is sums[c * cell_stride + b * bin_stride]. On a GPU, other threads may be adding
 * to the same sums. */
CUV_INLINE void
cuv_sift_add_sample (const CuvSiftSample *sample, int *sums, int cell_stride, int bin_stride)
{
  const float bin_shares[2] = { 1 - sample->bin_share, sample->bin_share };
  const int first_cell = (sample->row * CUV_SIFT_CELLS + sample->column) * cell_stride;

  CUV_UNROLL
  for (int corner = 0; corner < 4; corner++) {
    const int down = corner / 2, across = corner % 2;
    const float weight = sample->weight * (down ? sample->row_share : 1 - sample->row_share)
        * (across ? sample->column_share : 1 - sample->column_share);

    if ((unsigned) (sample->row + down) >= CUV_SIFT_CELLS
        || (unsigned) (sample->column + across) >= CUV_SIFT_CELLS)
      continue;
    CUV_UNROLL
    for (int k = 0; k < 2; k++) {
      const int bin = (sample->bin + k) & (CUV_SIFT_CELL_BINS - 1);
      int *sum =
          sums + (first_cell + bin * bin_stride + (down * CUV_SIFT_CELLS + across) * cell_stride);
      const int amount = cuv_sift_low_bits (weight * bin_shares[k] + CUV_SIFT_ROUNDER);

#ifdef __cplusplus
      atomicAdd (sum, amount);
#else
      *sum += amount;
#endif
    }
  }
}

/* The last steps go over the bins twice more. The first caps each, given the sum of all their
 * squares. */
CUV_INLINE float
cuv_sift_cap_bin (float bin, float sum_of_squares)
{
  const float limit = CUV_SIFT_BIN_LIMIT * sqrtf (sum_of_squares);

  return bin < limit ? bin : limit;
}

/* A capped bin's part in the squared length of the result. RootSIFT has the square roots of the
 * bins, so that the distance between two descriptors is Hellinger's. */
CUV_INLINE float
cuv_sift_square_bin (float capped, bool root)
{
  return root ? capped : capped * capped;
}

/* The second makes the length 1, given the sum of those parts. Without any gradient, all bins are
 * equal. */
CUV_INLINE float
cuv_sift_finish_bin (float square, float sum)
{
  return sqrtf (sum > 0 ? square / sum : 1.0f / CUV_SIFT_DESCRIPTOR_SIZE);
}
