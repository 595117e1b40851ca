/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are exercised by the tests named test_stale_*. */
#include "cuda/rig/stale.h"

/* An overlap is judged if it has this many textured patches. It is confirmed by this much evidence,
 * if this share of them supports it. */
#define MIN_TEXTURED 20
#define MIN_EVIDENCE 2
#define MIN_SUPPORT 0.25

/* Two rigs disagree if most of an overlap's points are further apart than this share of the
 * diagonal. Parallax alone can move a calibration by half as much. */
#define MAX_DISTANCE 0.03
#define MIN_POINTS 20

/* In radians. Nobody mounts two cameras this exactly alike. */
#define MAX_TWIN_ANGLE 0.001

gboolean
cuv_rig_check (const CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvRigVerdict *verdict, GError **error)
{
  CuvCameraSet confirmed = 0, doubted = 0;

  CUV_FOR_CAMERAS (to, cameras) {
    CUV_FOR_CAMERAS (from, cameras & (CUV_CAMERA (to) - 1)) {
      g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (from, to);
      CuvOverlapReport report;

      if (!cuv_overlap_search_run (search, rig, CUV_SEARCH_COARSE, pair, &report, error))
        return FALSE;
      if (report.evidence >= MIN_EVIDENCE && report.supporting >= MIN_SUPPORT * report.textured)
        confirmed |= cuv_camera_pair_get_cameras (pair);
      else if (report.textured >= MIN_TEXTURED)
        doubted |= cuv_camera_pair_get_cameras (pair);
    }
  }
  *verdict = doubted         ? CUV_RIG_DOUBTED
      : confirmed == cameras ? CUV_RIG_CONFIRMED
                             : CUV_RIG_UNDECIDED;
  return TRUE;
}

static gboolean
overlap_differs (const CuvRig *saved, const CuvRig *fresh, int from, int to)
{
  const double limit = MAX_DISTANCE * cuv_rig_camera_get_diagonal (&fresh->camera[to]);
  int shared = 0, apart = 0;
  CuvRayGrid grid;

  cuv_rig_camera_cast_rays (&fresh->camera[from], &grid);
  for (int i = 0; i < grid.count; i++) {
    CuvPoint own, there, before;
    CuvVector ray;

    if (!cuv_rig_camera_sees (&fresh->camera[to], grid.ray[i])
        || !cuv_rig_camera_project (&fresh->camera[from], grid.ray[i], &own)
        || !cuv_rig_camera_project (&fresh->camera[to], grid.ray[i], &there))
      continue;
    shared++;
    apart += !cuv_rig_camera_get_ray (&saved->camera[from], own, &ray)
        || !cuv_rig_camera_project (&saved->camera[to], ray, &before)
        || hypot (there.x - before.x, there.y - before.y) > limit;
  }
  return shared >= MIN_POINTS && 2 * apart > shared;
}

gboolean
cuv_rigs_disagree (const CuvRig *saved, const CuvRig *fresh)
{
  const CuvCameraSet both = saved->placed & fresh->placed;

  CUV_FOR_CAMERAS (to, both) {
    CUV_FOR_CAMERAS (from, both & (CUV_CAMERA (to) - 1)) {
      if (overlap_differs (saved, fresh, from, to))
        return TRUE;
    }
  }
  return FALSE;
}

gboolean
cuv_rig_has_twins (const CuvRig *rig)
{
  CUV_FOR_CAMERAS (i, rig->placed) {
    const CuvVector axis = cuv_matrix_get_column (&rig->camera[i].rotation, 2);

    CUV_FOR_CAMERAS (k, rig->placed & (CUV_CAMERA (i) - 1)) {
      if (cuv_vector_get_angle (axis, cuv_matrix_get_column (&rig->camera[k].rotation, 2))
          < MAX_TWIN_ANGLE)
        return TRUE;
    }
  }
  return FALSE;
}
