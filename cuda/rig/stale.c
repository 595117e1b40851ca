/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are exercised by the tests named test_stale_*. */
#include "cuda/rig/stale.h"

/* An overlap is aligned if it has MIN_EVIDENCE (see CuvAlignment), and MIN_SUPPORT of its textured
 * patches fit one homography. Otherwise it is misaligned if it has at least MIN_TEXTURED textured
 * patches, and undecided with fewer. */
#define MIN_TEXTURED 20
#define MIN_EVIDENCE 2
#define MIN_SUPPORT 0.25

/* Two rigs disagree if they transfer most points of an overlap to positions that are more than
 * MAX_DISTANCE diagonals apart. Parallax alone can move a calibration by half as much. An overlap
 * counts only with MIN_POINTS points. */
#define MAX_DISTANCE 0.03
#define MIN_POINTS 20

/* Between two optical axes, in radians. No two real cameras are mounted this parallel. */
#define MAX_COINCIDENT_ANGLE 0.001

gboolean
cuv_rig_check (const CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvRigCheckResult *result, GError **error)
{
  CuvCameraSet confirmed = 0, misaligned = 0;

  CUV_FOR_CAMERAS (to, cameras) {
    CUV_FOR_CAMERAS (from, cameras & (CUV_CAMERA (to) - 1)) {
      g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (from, to);
      CuvOverlapReport report;

      if (!cuv_overlap_search_run (search, rig, CUV_SEARCH_COARSE, pair, &report, error))
        return FALSE;
      if (report.evidence >= MIN_EVIDENCE && report.supporting >= MIN_SUPPORT * report.textured)
        confirmed |= cuv_camera_pair_get_cameras (pair);
      else if (report.textured >= MIN_TEXTURED)
        misaligned |= cuv_camera_pair_get_cameras (pair);
    }
  }
  *result = misaligned       ? CUV_RIG_MISALIGNED
      : confirmed == cameras ? CUV_RIG_CONFIRMED
                             : CUV_RIG_UNDECIDED;
  return TRUE;
}

/* Takes a grid of pixels of one camera to the other, through each rig, and compares the results. */
static gboolean
overlap_differs (const CuvRig *saved, const CuvRig *fresh, int from, int to)
{
  const double limit = MAX_DISTANCE * cuv_rig_camera_get_diagonal (&fresh->camera[to]);
  int shared = 0, apart = 0;
  CuvRayGrid grid;

  cuv_rig_camera_cast_rays (&fresh->camera[from], &grid);
  for (int i = 0; i < grid.count; i++) {
    CuvPoint pixel, by_fresh, by_saved;
    CuvVector ray;

    if (!cuv_rig_camera_sees (&fresh->camera[to], grid.ray[i])
        || !cuv_rig_camera_project (&fresh->camera[from], grid.ray[i], &pixel)
        || !cuv_rig_camera_project (&fresh->camera[to], grid.ray[i], &by_fresh))
      continue;
    shared++;
    apart += !cuv_rig_camera_get_ray (&saved->camera[from], pixel, &ray)
        || !cuv_rig_camera_project (&saved->camera[to], ray, &by_saved)
        || hypot (by_fresh.x - by_saved.x, by_fresh.y - by_saved.y) > limit;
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
cuv_rig_has_coincident_cameras (const CuvRig *rig)
{
  CUV_FOR_CAMERAS (i, rig->placed) {
    const CuvVector axis = cuv_matrix_get_column (&rig->camera[i].rotation, 2);

    CUV_FOR_CAMERAS (k, rig->placed & (CUV_CAMERA (i) - 1)) {
      if (cuv_vector_get_angle (axis, cuv_matrix_get_column (&rig->camera[k].rotation, 2))
          < MAX_COINCIDENT_ANGLE)
        return TRUE;
    }
  }
  return FALSE;
}
