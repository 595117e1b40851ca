/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/calibrate.h"

#include "cuda/rig/graph.h"
#include "cuda/rig/overlap.h"
#include "cuda/rig/ransac.h"

/* These thresholds were chosen by hand. test_a_repeated_poster_does_not_join_cameras and
 * test_unrelated_cameras_with_one_caption_show_the_first have pairs that they must reject.
 *
 * A pair's *support* is the fraction of its overlap's textured patches that fit one homography. The
 * largest set of inliers may lie on a repeating structure or a clock, so at most MAX_CANDIDATES
 * sets are tried, until one has CONVINCING_SUPPORT. Each verified one is kept. */
#define MAX_CANDIDATES 3
#define CONVINCING_SUPPORT 0.75

/* A pair with less support is rejected. Parallax lowers the support, but leaves the other patches
 * nearby, where a repeated poster would leave nothing. So a pair also passes with
 * PARALLAX_SUPPORT, if PARALLAX_FOUND of its patches are found at all. */
#define MIN_SUPPORT 0.4
#define PARALLAX_SUPPORT 0.22
#define PARALLAX_FOUND 0.35
#define PARALLAX_EVIDENCE 3
#define PARALLAX_MATCHES 9

/* A pair with less support may have the wrong kind of lens. */
#define POOR_SUPPORT 0.6

/* The evidence (see CuvAlignment) that a pair needs with MANY_MATCHES inliers, and with fewer. */
#define MANY_MATCHES 12
#define EVIDENCE_MANY_MATCHES 1.5
#define EVIDENCE_FEW_MATCHES 6

/* A pair conflicts with the rig if its error there exceeds twice that of its own fit, plus this
 * many pixels. */
#define CONFLICT_MARGIN 0.3

typedef struct {
  CuvGraph graph;
  const CuvCalibrationJob *job;
  CuvOverlapSearch search;
  GPtrArray *pairs; /* all verified CuvCameraPairs, whether or not the graph uses them */
} Calibration;

static double
get_support (const CuvOverlapReport *report)
{
  return (double) report->supporting / MAX (report->textured, 1);
}

static gboolean
is_verified (const CuvOverlapReport *report, double matches)
{
  const double support = get_support (report);

  if (report->is_overlay || report->is_only_pattern)
    return FALSE;
  return (support >= MIN_SUPPORT
             && report->evidence
                 >= (matches >= MANY_MATCHES ? EVIDENCE_MANY_MATCHES : EVIDENCE_FEW_MATCHES))
      || (support >= PARALLAX_SUPPORT && report->found >= PARALLAX_FOUND * report->textured
          && report->evidence >= PARALLAX_EVIDENCE && matches >= PARALLAX_MATCHES);
}

static void
fit_alone (CuvCameraPair *pair, CuvRig *trial)
{
  const CuvCameraSet both = cuv_camera_pair_get_cameras (pair);
  const gboolean has_distortion =
      trial->camera[pair->from].lambda != 0 || trial->camera[pair->to].lambda != 0;

  cuv_bundle_adjust (&(CuvBundle){ &pair, 1, .free_rotation = CUV_CAMERA (pair->from),
                         .free_focal = both, .free_lambda = has_distortion ? both : 0 },
      trial);
  cuv_camera_pair_store_fit (pair, trial);
}

/* If the patches verify the pair, moves it to self->pairs and sets `support`, which is otherwise 0.
 * `trial` holds the estimate of its two cameras. On entry the pair's score is its number of
 * inliers. */
static gboolean
verify_pair (
    Calibration *self, CuvCameraPair **pair, CuvRig *trial, double *support, GError **error)
{
  CuvOverlapReport report;

  *support = 0;
  if (!cuv_overlap_search_run (&self->search, trial, CUV_SEARCH_PERIODS, *pair, &report, error))
    return FALSE;
  if (!is_verified (&report, (*pair)->score))
    return TRUE;

  /* A false pair may have many matches but has little support, so support weighs the most. */
  *support = (*pair)->support = get_support (&report);
  (*pair)->score = pow (*support, 3) * log (2 + report.evidence + (*pair)->score);
  fit_alone (*pair, trial);
  g_ptr_array_add (self->pairs, g_steal_pointer (pair));
  return TRUE;
}

static gboolean
pair_by_matches (Calibration *self, int from, int to, const GArray *matches, GError **error)
{
  CuvRig undistorted = *self->graph.rig;
  double support = 0;

  undistorted.camera[from].lambda = undistorted.camera[to].lambda = 0;

  g_autofree CuvRansac *ransac = cuv_ransac_new (&undistorted, from, to, matches);

  for (int i = 0; i < MAX_CANDIDATES && support < CONVINCING_SUPPORT; i++) {
    CuvRig trial = undistorted;
    g_autoptr (CuvCameraPair) pair =
        cuv_ransac_take_pair (ransac, &trial, self->job->may_fit_distortion);

    if (!pair)
      break;
    if (!verify_pair (self, &pair, &trial, &support, error))
      return FALSE;
  }
  return TRUE;
}

/* Tries this frame's matches, and if they fail, those of earlier frames with them. A pair that an
 * earlier frame verified competes with what this finds. */
static gboolean
pair_by_features (Calibration *self, int from, int to, GError **error)
{
  CuvCalibrationHistory *history = self->job->history;
  const guint first = self->pairs->len;
  const GArray *matches;

  if (!cuv_camera_features_match (self->search.features, from, to, &matches, error)
      || !pair_by_matches (self, from, to, matches, error))
    return FALSE;
  if (!history)
    return TRUE;

  g_autoptr (GArray) pooled = cuv_history_pool_matches (history, from, to, matches);
  CuvCameraPair *earlier = cuv_history_get_pair (history, self->graph.rig, from, to);

  if (earlier)
    g_ptr_array_add (self->pairs, earlier);
  if (self->pairs->len == first && pooled && !pair_by_matches (self, from, to, pooled, error))
    return FALSE;
  for (guint i = first; i < self->pairs->len; i++)
    cuv_history_keep_pair (history, self->graph.rig, self->pairs->pdata[i]);
  return TRUE;
}

/* An overlap that is too narrow or too plain for features may still close a loop. */
static gboolean
pair_by_pixels (Calibration *self, int from, int to, GError **error)
{
  g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (from, to);
  CuvRig trial = *self->graph.rig;
  double support;

  if (cuv_graph_has_pair (&self->graph, cuv_camera_pair_get_cameras (pair)))
    return TRUE;
  if (!verify_pair (self, &pair, &trial, &support, error))
    return FALSE;
  if (support > 0)
    cuv_graph_close_loop (&self->graph, self->pairs->pdata[self->pairs->len - 1]);
  return TRUE;
}

typedef gboolean (*PairFunc) (Calibration *self, int from, int to, GError **error);

/* Leaves out the pairs in which both cameras are fixed. */
static gboolean
for_each_pair (Calibration *self, CuvCameraSet cameras, PairFunc function, GError **error)
{
  CUV_FOR_CAMERAS (to, cameras) {
    CUV_FOR_CAMERAS (from, cameras & (CUV_CAMERA (to) - 1)) {
      if (((CUV_CAMERA (from) | CUV_CAMERA (to)) & ~self->graph.fixed)
          && !function (self, from, to, error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
add_patches_and_adjust (Calibration *self, CuvSearchScale scale, GError **error)
{
  CuvOverlapReport report;

  for (int i = 0; i < self->graph.n_pairs; i++) {
    if (!cuv_overlap_search_run (
            &self->search, self->graph.rig, scale, self->graph.pairs[i], &report, error))
      return FALSE;
  }
  cuv_graph_adjust (&self->graph, TRUE);
  return TRUE;
}

static CuvCalibrationReport
make_report (const Calibration *self)
{
  const CuvGraph *graph = &self->graph;
  CuvCalibrationReport report = { graph->n_pairs };

  for (int i = 0; i < graph->n_pairs; i++) {
    const double error = cuv_camera_pair_get_error (graph->pairs[i], graph->rig);

    report.error = fmax (report.error, error);
    report.has_conflict |= error > 2 * graph->pairs[i]->error + CONFLICT_MARGIN;
    report.fits_poorly |= graph->pairs[i]->support < POOR_SUPPORT
        || graph->rig->camera[graph->pairs[i]->to].lambda <= CUV_MIN_LAMBDA;
  }
  for (guint i = 0; i < self->pairs->len; i++) {
    const CuvCameraSet both = cuv_camera_pair_get_cameras (self->pairs->pdata[i]);

    report.has_conflict |= (both & graph->fixed) && !cuv_graph_has_pair (graph, both);
  }
  report.has_conflict = report.has_conflict && graph->fixed;
  return report;
}

static gboolean
add_pixel_pairs_and_adjust (Calibration *self, GError **error)
{
  return for_each_pair (self, self->job->cameras & self->graph.rig->placed, pair_by_pixels, error)
      && add_patches_and_adjust (self, CUV_SEARCH_FINE, error);
}

/* While distortion was ignored, patches near the frames' edges were not found, and pairs that close
 * a loop may have been rejected. */
static gboolean
repeat_with_distortion (Calibration *self, GError **error)
{
  if (!add_patches_and_adjust (self, CUV_SEARCH_COARSE, error))
    return FALSE;
  for (guint i = 0; i < self->pairs->len; i++) {
    const CuvCameraSet both = cuv_camera_pair_get_cameras (self->pairs->pdata[i]);

    if (!(both & ~self->graph.rig->placed) && !cuv_graph_has_pair (&self->graph, both))
      cuv_graph_close_loop (&self->graph, self->pairs->pdata[i]);
  }
  return add_pixel_pairs_and_adjust (self, error);
}

static gboolean
run (Calibration *self, GError **error)
{
  const CuvCalibrationJob *job = self->job;
  CuvGraph *graph = &self->graph;

  CUV_FOR_CAMERAS (i, graph->fixed) {
    graph->fits_distortion |= job->may_fit_distortion && graph->rig->camera[i].lambda != 0;
  }
  if (!for_each_pair (self, self->job->cameras, pair_by_features, error))
    return FALSE;
  cuv_graph_grow (graph, self->pairs, job->seeds);
  if (graph->n_pairs == 0)
    return TRUE;
  if (!add_pixel_pairs_and_adjust (self, error))
    return FALSE;
  if (job->may_fit_distortion)
    cuv_graph_choose_distortion (graph);
  if (graph->fits_distortion && !repeat_with_distortion (self, error))
    return FALSE;
  if (!graph->fixed)
    cuv_rig_straighten (graph->rig);
  return TRUE;
}

static gboolean
calibrate_once (CuvRig *rig, CuvCameraFeatures *features, const CuvCalibrationJob *job,
    CuvCalibrationReport *report, GError **error)
{
  Calibration self = { { rig, .fixed = rig->placed }, job, { features },
    g_ptr_array_new_with_free_func ((GDestroyNotify) cuv_camera_pair_free) };
  const gboolean ok = run (&self, error);

  *report = make_report (&self);
  cuv_overlap_search_clear (&self.search);
  g_ptr_array_unref (self.pairs);
  return ok;
}

gboolean
cuv_rig_calibrate (CuvRig *rig, CuvCameraFeatures *features, const CuvCalibrationJob *job,
    CuvCalibrationReport *report, GError **error)
{
  if (!calibrate_once (rig, features, job, report, error))
    return FALSE;

  const gboolean all_placed_are_loaded = !(rig->placed & ~job->cameras);

  if (!report->has_conflict || !job->may_move || !all_placed_are_loaded)
    return TRUE;

  CuvRig anew = *rig;
  CuvCalibrationReport anew_report;

  anew.placed = 0;
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    anew.camera[i].lambda = 0;
  if (!calibrate_once (&anew, features, job, &anew_report, error))
    return FALSE;
  if (!(rig->placed & ~anew.placed)) { /* no camera has lost its place */
    *rig = anew;
    *report = anew_report;
  }
  return TRUE;
}
