/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The argument and the result of the patch kernel. Positions are in square pixels. A sample is a
 * point of the grid onto which both images are resampled; see cuv_patch_basis(). */
#pragma once

#include "cuda/features/luma/levels.h"
#include "cuda/motion/homography/correspondence.h"

/* A patch's side and the largest offset searched, in samples. Chosen by hand; see patch.h. */
#define CUV_PATCH_SIZE 16
#define CUV_PATCH_MAX_OFFSET 5

typedef struct {
  float x, y;
} CuvPatchPoint;

typedef enum {
  CUV_PATCH_ABSENT,    /* outside one of the images, or masked */
  CUV_PATCH_FLAT,      /* not found, and the reference has no texture here */
  CUV_PATCH_VANISHED,  /* not found, and only the reference has texture */
  CUV_PATCH_DIFFERENT, /* not found, although both have texture */
  CUV_PATCH_FOUND,
} CuvPatchState;

typedef struct {
  /* In units of one sample. This and the next two are set if it is found. Otherwise only x and y
   * are, to where it was sought, unless it is absent. */
  CuvCorrespondence point;
  float isotropy; /* of the texture: 0 on a straight edge, 1 if equal in all directions */
  float correlation;
  float area; /* in the reference; set unless it is absent */
  int state;
} CuvPatch;

/* The widths of the letterbox or pillarbox bars around a picture. */
typedef struct {
  float left, top, right, bottom;
} CuvBars;

typedef struct {
  CuvLevels reference, frame;
  float h[9]; /* from the reference to the frame, with a positive w on the visible side */
  float step; /* between samples, in pixels of whichever image has the coarser ones */

  /* Patch (i, j) lies at origin + lattice (i, j) in the reference. */
  float origin_u, origin_v;
  CuvJacobian lattice;
  int columns, rows;

  CuvPatch *patches; /* pinned memory */
  CuvBars bars;      /* of both images; pixels in the bars count as absent */
  bool across_spectra;
} CuvPatchArgs;

/* Returns the map from an offset in samples to one in the reference. In each direction, samples are
 * `step` pixels apart in whichever image has the lower resolution in that direction. */
CUV_INLINE CuvJacobian
cuv_patch_basis (CuvJacobian frame_to_reference, float step)
{
  CuvEllipse ellipse = cuv_jacobian_get_ellipse (frame_to_reference);

  ellipse.major = step * fmaxf (ellipse.major, 1);
  ellipse.minor = step * fmaxf (ellipse.minor, 1);
  return cuv_jacobian_from_ellipse (ellipse);
}
