/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tie is one detail of the scene that two cameras show. A link is all the ties of two cameras. */
#pragma once

#include "cuda/homography/correspondence.h"
#include "cuda/rig/rig.h"

typedef struct {
  CuvVector from; /* a point of the first camera */

  /* A point p of the second camera misses the detail by (row[i] . p) / (depth . p) standard
   * deviations, along each of two axes. */
  CuvVector row[2], depth;
  double deviation; /* in pixels, in the direction where it is least */
} CuvTie;

typedef struct {
  int from, to; /* the cameras' numbers */
  GArray *ties; /* of CuvTie */

  /* What the link says when it is taken alone: the rotation from the first camera's rays to the
   * second's, their focal lengths, and the median error in pixels. */
  CuvMatrix rotation;
  double from_focal, to_focal, error;

  double score; /* the higher, the surer it is that the cameras do overlap in this way */
} CuvLink;

/* Makes a tie from `found`, whose u, v and weights refer to a plane that `to_plane` takes the
 * second camera's points to. */
CuvTie cuv_tie_new (CuvVector from, const CuvMatrix *to_plane, const CuvCorrespondence *found);

/* The squared miss in standard deviations, for a matrix from cuv_rig_camera_relate(). It is huge if
 * that puts the detail behind the second camera. */
static inline double
cuv_tie_get_squared_miss (const CuvTie *tie, const CuvMatrix *matrix)
{
  const CuvVector point = cuv_matrix_apply_to_vector (matrix, tie->from);
  const double depth = cuv_vector_dot (tie->depth, point);
  const double a = cuv_vector_dot (tie->row[0], point), b = cuv_vector_dot (tie->row[1], point);

  return depth > 0 ? (a * a + b * b) / (depth * depth) : 1e18;
}

CuvLink *cuv_link_new (int from, int to);
void cuv_link_free (CuvLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvLink, cuv_link_free)

static inline CuvCameraSet
cuv_link_get_cameras (const CuvLink *link)
{
  return CUV_CAMERA (link->from) | CUV_CAMERA (link->to);
}

static inline CuvMatrix
cuv_link_get_matrix (const CuvLink *link, const CuvRig *rig)
{
  return cuv_rig_camera_relate (&rig->camera[link->from], &rig->camera[link->to]);
}

/* The median miss of a sample of the ties, in standard deviations and in pixels. */
double cuv_link_get_median_miss (const CuvLink *link, const CuvRig *rig);
double cuv_link_get_error (const CuvLink *link, const CuvRig *rig);

/* Notes the rig's two cameras as what the link says when it is taken alone. */
void cuv_link_note_fit (CuvLink *link, const CuvRig *rig);
