/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the place where a patch fits best into its result: a correspondence with its precision in
 * each direction, or the reason why there is none. The constants were chosen by hand; see patch.h.
 */
#pragma once

#include "cuda/motion/align/grid.h"

/* Mean gradient magnitudes, in 8-bit levels per sample. Below FAINT a patch is not searched for.
 * From TEXTURED on it exceeds camera noise, so failing to find it counts against the motion. */
#define CUV_PATCH_FAINT 0.1f
#define CUV_PATCH_TEXTURED 1.0f

/* A patch is still if its positions in the two images differ by less than this many pixels. */
#define CUV_PATCH_STILL 0.5f

/* The floor of an offset's variance, in squared samples, for the error of resampling. */
#define CUV_PATCH_MIN_VARIANCE 0.01f

/* Noise is taken to be correlated over this many samples, since the pyramid is smoothed. */
#define CUV_PATCH_NOISE_AREA 8.0f

/* The isotropy that noise and aliasing give to a straight edge. It is subtracted, since it does not
 * constrain the position along the edge. */
#define CUV_PATCH_EDGE_ISOTROPY 0.02f

/* A patch's offset to a fraction of a sample, and how sharply that is defined. */
typedef struct {
  CuvPatchPoint fraction;
  CuvEllipse structure; /* the curvature of the correlation */
  float correlation;
} CuvPatchPeak;

/* Limiting the condition number keeps a patch from sliding along an edge. */
CUV_INLINE CuvJacobian
cuv_patch_invert_structure (CuvEllipse structure)
{
  structure.minor = fmaxf (structure.minor, structure.major / 20);
  return cuv_jacobian_invert (cuv_jacobian_from_ellipse (structure));
}

/* Sets a patch's `point` and `isotropy`. `basis` leads from samples to the reference. FALSE if the
 * peak defines no position. */
CUV_INLINE bool
cuv_patch_set_point (CuvPatch *patch, CuvPatchPeak peak, CuvJacobian basis, CuvPatchPoint found,
    CuvPatchPoint origin)
{
  /* Along each axis of the structure tensor, the offset's variance is that of the intensity
   * difference divided by the eigenvalue. The correlation counts as at most 0.99. */
  const float noise =
      fmaxf (2 - 2 * peak.correlation, 0.02f) * (CUV_PATCH_NOISE_AREA / CUV_PATCH_SAMPLES);
  const float major = peak.structure.major,
              minor = fmaxf (peak.structure.minor - CUV_PATCH_EDGE_ISOTROPY * major, 0);
  const float across = major / (noise + CUV_PATCH_MIN_VARIANCE * major);
  const float along = minor / (noise + CUV_PATCH_MIN_VARIANCE * minor);
  const CuvEllipse unit = { 1, sqrtf (along / across), peak.structure.x, peak.structure.y };
  const CuvJacobian root =
      cuv_jacobian_chain (cuv_jacobian_invert (basis), cuv_jacobian_from_ellipse (unit));
  const CuvCorrespondence point = { found.x, found.y, origin.x, origin.y,
    root.xx * root.xx + root.yx * root.yx, root.xx * root.xy + root.yx * root.yy,
    root.xy * root.xy + root.yy * root.yy, across };

  if (!(across > 0) || isnan (found.x + point.uu))
    return false;
  patch->point = point;
  patch->isotropy = minor / major;
  return true;
}

/* The state of a patch that is not found, given its mean gradient magnitude in each image. */
CUV_INLINE CuvPatchState
cuv_patch_get_failure (float reference, float frame)
{
  return reference < CUV_PATCH_TEXTURED ? CUV_PATCH_FLAT
      : frame < CUV_PATCH_TEXTURED      ? CUV_PATCH_VANISHED
                                        : CUV_PATCH_DIFFERENT;
}

/* The state of a patch whose point is set. Encoders copy flat blocks, such as sky, from the
 * previous frame along with their faint artefacts. Those are still however the camera moves, so
 * they must not count as found. */
CUV_INLINE CuvPatchState
cuv_patch_accept (const CuvPatch *patch, CuvPatchState failure)
{
  const float du = patch->point.u - patch->point.x, dv = patch->point.v - patch->point.y;
  const bool is_still = du * du + dv * dv < CUV_PATCH_STILL * CUV_PATCH_STILL;

  return is_still && failure == CUV_PATCH_FLAT ? failure : CUV_PATCH_FOUND;
}
