/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Patches are aligned under a homography, which holds only between pinhole cameras. So a camera
 * with a lens or distortion is first rendered as a pinhole camera that looks at the overlap. An
 * overlap that is too wide for that, as between fisheyes, is split into parts.
 *
 * The constants were chosen by hand, and are exercised by test_cameras_inside_a_sphere. */
#include "cuda/rig/overlap.h"

/* A search halves its resolution until the overlap has at most this many samples. */
static const double max_samples[] = {
  [CUV_SEARCH_COARSE] = 32000, [CUV_SEARCH_PERIODS] = 32000, [CUV_SEARCH_FINE] = 1e6
};

/* A patch supports the fitted homography if its residual is below this many samples. That allows
 * for some parallax, and for unknown distortion. */
#define SUPPORT_DISTANCE 1.5

/* A patch is aligned if it lies within this many samples of the rig's prediction. */
#define ALIGNED_DISTANCE 0.4

/* An overlay is ruled out by this much evidence away from the frame's edges. */
#define INNER_EVIDENCE 3

/* The least `confirmed` (see CuvUniqueness) of an overlap with a repeating pattern. The second
 * applies if a shift by one period aligns at least EQUAL_SUPPORT times as large a share of the
 * patches. */
#define MIN_CONFIRMED 0.25
#define MIN_CONFIRMED_AMONG_EQUALS 0.5
#define EQUAL_SUPPORT 0.8

/* A wide overlap is split into parts, each with the rays within PART_RADIUS of its centre. */
#define MAX_PARTS 6
#define PART_RADIUS CUV_DEGREES (50)

/* A camera's frame, or a pinhole rendering of a part of it. */
typedef struct {
  const CuvLevels *levels;
  CuvMatrix from_points; /* from the camera's undistorted points to the image's square pixels */
} PinholeImage;

/* The rig's rays that both cameras see. Those of the current part begin at `part_start`. */
typedef struct {
  CuvRayGrid rays;
  int part_start;
  CuvMatrix axes; /* the first camera's rotation */

  /* The rotation into a pinhole camera that looks at the part, and the part's bounds in that. */
  CuvMatrix to_pinhole;
  CuvBounds box;
} Overlap;

void
cuv_overlap_search_clear (CuvOverlapSearch *self)
{
  g_clear_pointer (&self->scratch, cuv_pass_scratch_free);
  cuv_correlator_clear (&self->correlator);
  for (int i = 0; i < 2; i++)
    g_clear_pointer (&self->ideal[i], cuv_pyramid_free);
}

gboolean
cuv_overlap_search_run_pass (CuvOverlapSearch *self, const CuvAlignParams *params,
    const CuvMatrix *start, CuvSearchScale scale, CuvAlignment *pass, GError **error)
{
  const double samples = cuv_lattice_count_samples (params, start);
  CuvPassJob job = { params, *start, 1, .skips_ransac = TRUE };

  if (!self->scratch) {
    self->correlator.stream = cuv_camera_features_get_stream (self->features);
    self->scratch = cuv_pass_scratch_new (self->correlator.stream);
  }
  while (samples > max_samples[scale] * job.step * job.step)
    job.step *= 2;
  return cuv_stream_may_go_on (self->scratch->stream, error)
      && cuv_pass_run (self->scratch, &job, pass, error);
}

static void
find_overlap (Overlap *overlap, const CuvRigCamera *from, const CuvRigCamera *to)
{
  CuvRayGrid *rays = &overlap->rays;
  int kept = 0;

  cuv_rig_camera_cast_rays (from, rays);
  for (int i = 0; i < rays->count; i++) {
    if (cuv_rig_camera_sees (to, rays->ray[i]))
      rays->ray[kept++] = rays->ray[i];
  }
  overlap->part_start = rays->count = kept;
  overlap->axes = from->rotation;
}

static void
look_at_part (Overlap *overlap, CuvVector centre)
{
  const CuvMatrix to_camera = cuv_matrix_transpose (overlap->axes);
  const CuvMatrix rotation = cuv_rotation_towards (cuv_matrix_apply_to_vector (&to_camera, centre));

  overlap->to_pinhole = cuv_matrix_multiply (cuv_matrix_transpose (rotation), to_camera);
  overlap->box = (CuvBounds){ 0 };
  for (int i = overlap->part_start; i < overlap->rays.count; i++) {
    const CuvVector ray = cuv_matrix_apply_to_vector (&overlap->to_pinhole, overlap->rays.ray[i]);

    cuv_bounds_extend (&overlap->box, ray.x / ray.w, ray.y / ray.w);
  }
}

/* Drops the current part's rays, and chooses the next part. FALSE if too few rays are left. */
static gboolean
take_part (Overlap *overlap)
{
  const int min_rays = 6;
  CuvVector *ray = overlap->rays.ray, sum = { 0 };
  const int count = overlap->rays.count = overlap->part_start;

  if (count < min_rays)
    return FALSE;
  for (int i = 0; i < count; i++)
    sum = cuv_vector_add (sum, cuv_vector_dot (ray[i], ray[0]) > 0, ray[i]);

  const CuvVector centre = cuv_vector_normalize (sum);

  for (int i = count - 1; i >= 0; i--) {
    const CuvVector candidate = ray[i];

    if (cuv_vector_dot (candidate, centre) > cos (PART_RADIUS)) {
      ray[i] = ray[--overlap->part_start];
      ray[overlap->part_start] = candidate;
    }
  }
  look_at_part (overlap, centre);
  return overlap->part_start < count;
}

/* The matrix of a pinhole that shows the part in an image of the camera's size, in square pixels.
 *
 * Patches are spread over all that two images have in common. Each image has the part in its corner
 * towards the other camera, so that they have little else in common. */
static CuvMatrix
get_part_matrix (const CuvRigCamera *camera, const CuvRigCamera *other, const Overlap *overlap)
{
  const CuvVector towards = cuv_matrix_apply_to_vector (&overlap->to_pinhole,
      cuv_vector_add (cuv_matrix_get_column (&other->rotation, 2), -1,
          cuv_matrix_get_column (&camera->rotation, 2)));
  const double width = camera->size.width * camera->aspect, height = camera->size.height;
  const double margin = fmin (width, height) / CUV_GRID_STEPS;
  const CuvBounds box = overlap->box;
  const double focal = fmin (camera->focal,
      fmin ((width - 2 * margin) / (box.right - box.left),
          (height - 2 * margin) / (box.bottom - box.top)));

  return cuv_matrix_from_focal (focal, focal,
      (CuvPoint){ towards.x < 0 ? margin - focal * box.left : width - margin - focal * box.right,
          towards.y < 0 ? margin - focal * box.top : height - margin - focal * box.bottom });
}

/* Ends the lens where it first reaches the camera's rim. */
static void
cut_off_at_rim (const CuvRigCamera *camera, CuvLens *lens)
{
  const int points = 16;
  const CuvRim *rim = &camera->rim;
  double angle = cuv_lens_get_limit_angle (lens);

  for (int i = 0; i < points; i++) {
    const double turn = 2 * G_PI * i / points;
    CuvVector ray;

    if (cuv_lens_to_ideal (&camera->lens,
            (CuvPoint){ rim->centre.x + rim->radius.x * cos (turn),
                rim->centre.y + rim->radius.y * sin (turn) },
            &ray))
      angle = fmin (angle, cuv_vector_get_angle (ray, (CuvVector){ 0, 0, 1 }));
  }
  lens->limit = (float) (lens->model == CUV_LENS_FISHEYE ? angle : cos (angle));
}

static gboolean
render_part (CuvPyramid *ideal, const CuvRigCamera *camera, const CuvRigCamera *other,
    const Overlap *overlap, PinholeImage *image, GError **error)
{
  const CuvMatrix rotation = cuv_matrix_multiply (overlap->to_pinhole, camera->rotation);
  const CuvMatrix pinhole = get_part_matrix (camera, other, overlap);
  const double to_rays = 1 / cuv_rig_camera_get_point_scale (camera);
  CuvLensParams params = cuv_rig_camera_get_params (camera);

  params.rotation = rotation;
  params.new_camera =
      cuv_matrix_multiply (cuv_matrix_from_focal (1 / camera->aspect, 1, (CuvPoint){ 0 }), pinhole);

  CuvLens lens = cuv_lens_from_params (&params);
  const CuvLevels *frame = image->levels;

  if (cuv_rim_exists (&camera->rim) && lens.model != CUV_LENS_PINHOLE)
    cut_off_at_rim (camera, &lens);
  *image = (PinholeImage){ cuv_pyramid_get_levels (ideal),
    cuv_matrix_multiply (cuv_matrix_multiply (pinhole, rotation),
        cuv_matrix_from_focal (to_rays, to_rays, (CuvPoint){ 0 })) };
  return cuv_pyramid_build_ideal (ideal, frame, &lens, error);
}

static gboolean
get_pinhole_images (CuvOverlapSearch *self, const CuvRig *rig, const CuvCameraPair *pair,
    const Overlap *overlap, PinholeImage images[2], GError **error)
{
  for (int side = 0; side < 2; side++) {
    const int index = side == 0 ? pair->from : pair->to;
    const CuvRigCamera *camera = &rig->camera[index];
    const CuvRigCamera *other = &rig->camera[side == 0 ? pair->to : pair->from];

    images[side] = (PinholeImage){ cuv_camera_features_get_levels (self->features, index),
      cuv_matrix_from_focal (1, 1, cuv_rig_camera_get_centre (camera)) };
    if (cuv_rig_camera_is_pinhole (camera))
      continue;
    if (!self->ideal[side])
      self->ideal[side] = cuv_pyramid_new (cuv_camera_features_get_stream (self->features));
    if (!render_part (self->ideal[side], camera, other, overlap, &images[side], error))
      return FALSE;
  }
  return TRUE;
}

/* In a repeating scene, *start may be off by whole periods. This tests it and its rivals on the
 * parts that do not repeat. Parallax lowers every score, so only a clearly confirmed rival replaces
 * it. If none does, and those parts contradict the start, it sets `is_only_pattern`. */
static gboolean
resolve_period (CuvOverlapSearch *self, const CuvAlignParams *params, CuvMatrix *start,
    CuvCameraPair *pair, CuvOverlapReport *report, GError **error)
{
  CuvUniqueness own, rival;
  CuvPeriods periods = { 0 };
  CuvAlignment pass;

  if (!cuv_overlap_search_run_pass (self, params, start, CUV_SEARCH_COARSE, &pass, error))
    return FALSE;
  if (pass.evidence > 0
      && !cuv_periods_find (&self->correlator, self->scratch, params, &pass.matrix, pass.step,
          FALSE, &periods, error))
    return FALSE;
  if (periods.count == 0)
    return TRUE;
  if (!cuv_uniqueness_test (self->scratch, params, &periods, &pass.matrix, &own, error))
    return FALSE;
  if (own.confirmed >= CUV_CONFIRMING_SHARE)
    return TRUE;

  const double equal_support = EQUAL_SUPPORT * pass.agreeing / pass.textured;
  double needed = MIN_CONFIRMED;

  for (const CuvMatrix *other = periods.rivals; other < periods.rivals + periods.n_rivals;
       other++) {
    if (!cuv_overlap_search_run_pass (self, params, other, CUV_SEARCH_COARSE, &pass, error)
        || !cuv_uniqueness_test (self->scratch, params, &periods, &pass.matrix, &rival, error))
      return FALSE;
    if (rival.confirmed >= CUV_CONFIRMING_SHARE) {
      *start = pass.matrix;
      g_array_set_size (pair->observations, 0);
      return TRUE;
    }
    if (pass.agreeing > equal_support * pass.textured)
      needed = MIN_CONFIRMED_AMONG_EQUALS;
  }
  report->is_only_pattern |= own.confirmed < needed && !own.is_ambiguous;
  return TRUE;
}

static gboolean
search_images (CuvOverlapSearch *self, const CuvRig *rig, CuvSearchScale scale,
    const PinholeImage images[2], CuvCameraPair *pair, CuvOverlapReport *report, GError **error)
{
  const CuvAlignParams params = { images[0].levels, images[1].levels, CUV_MOTION_HOMOGRAPHY };
  const CuvMatrix to_points = cuv_matrix_invert (&images[0].from_points);
  const CuvPointTransfer transfer = cuv_camera_pair_get_transfer (pair, rig);
  const CuvMatrix from_first_points = cuv_matrix_multiply (images[1].from_points, transfer.matrix);
  CuvMatrix start = cuv_matrix_chain (&to_points, &from_first_points);
  CuvAlignment pass;

  if ((scale == CUV_SEARCH_PERIODS && !resolve_period (self, &params, &start, pair, report, error))
      || !cuv_overlap_search_run_pass (self, &params, &start, scale, &pass, error))
    return FALSE;

  for (int i = 0; i < pass.found; i++) {
    const CuvCorrespondence *found = &self->scratch->points[i];
    const CuvObservation observation =
        cuv_observation_new (&rig->camera[pair->from], &rig->camera[pair->to],
            cuv_matrix_apply (&to_points, found->x, found->y), &images[1].from_points, found);
    const gboolean supports = self->scratch->residuals[i] < SUPPORT_DISTANCE * SUPPORT_DISTANCE;

    report->supporting += supports;
    report->aligned += cuv_observation_get_squared_residual (&observation, &transfer)
        < ALIGNED_DISTANCE * ALIGNED_DISTANCE * found->precision;
    if (supports || scale == CUV_SEARCH_FINE)
      g_array_append_val (pair->observations, observation);
  }
  report->textured += pass.textured;
  report->found += pass.found;
  report->evidence += pass.evidence;
  report->is_overlay = 2 * pass.still > pass.agreeing && pass.inner_evidence < INNER_EVIDENCE;
  return TRUE;
}

gboolean
cuv_overlap_search_run (CuvOverlapSearch *self, const CuvRig *rig, CuvSearchScale scale,
    CuvCameraPair *pair, CuvOverlapReport *report, GError **error)
{
  const CuvRigCamera *from = &rig->camera[pair->from], *to = &rig->camera[pair->to];
  PinholeImage images[2];
  Overlap overlap = { 0 };

  *report = (CuvOverlapReport){ 0 };
  if (cuv_rig_camera_is_pinhole (from) && cuv_rig_camera_is_pinhole (to)) {
    return get_pinhole_images (self, rig, pair, &overlap, images, error)
        && search_images (self, rig, scale, images, pair, report, error);
  }

  find_overlap (&overlap, from, to);
  for (int part = 0; part < MAX_PARTS && take_part (&overlap); part++) {
    if (!get_pinhole_images (self, rig, pair, &overlap, images, error)
        || !search_images (self, rig, scale, images, pair, report, error))
      return FALSE;
  }

  /* The overlay test needs positions in the frame, which a rendered part does not have. */
  report->is_overlay = FALSE;
  return TRUE;
}
