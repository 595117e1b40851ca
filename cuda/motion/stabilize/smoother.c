/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/smoother.h"

#include <string.h>

#include "cuda/motion/stabilize/mesh-plan.h"
#include "cuda/motion/stabilize/plan.h"

#define HISTORY CUV_PLAN_HISTORY

/* Limits the cost of a plan. The constants here were chosen by hand, and
 * tests/motion/stabilize-path.c and stabilize-stream.c guard them. */
#define MAX_PLANNED_FRAMES 300

/* Predicted nodes start one frame apart, and each stride is STRIDE_GROWTH times the one before, so
 * that few nodes cover a long horizon. The horizon is FORECAST_SPAN times the smoothing. */
#define STRIDE_GROWTH 1.6
#define FORECAST_SPAN 3
#define MAX_STRIDES 32

/* A longer smoothing would be ill-conditioned, and no steadier, since the crop margin then decides.
 */
#define MAX_SMOOTHING 30.0

/* Adding poses only approximates composing them, and the error depends on the corrections. Each
 * plan is linearised at the one before, so one whose first frame is new is solved this many times.
 */
#define FIRST_ROUNDS 2

/* The path's plan reserves part of the crop margin for the mesh: RESERVE_SHARE of the mesh's
 * largest displacement, averaged over RESERVE_SECONDS, and at most MAX_RESERVE of the margin. The
 * mesh is scaled down whenever it needs more than is left. */
#define RESERVE_SHARE 0.15
#define RESERVE_SECONDS 1.0
#define MAX_RESERVE 0.5

/* A frame that has not been popped, or one of the last HISTORY that were. */
typedef struct {
  CuvShotFrame in;
  CuvPose correction; /* as last planned */
} Frame;

struct CuvSmoother {
  CuvShot shot;
  GPtrArray *frames; /* of Frame */
  int n_popped;      /* the popped frames at the start of `frames`, all of one shot */
  GArray *nodes;     /* of CuvPlanNode */
  CuvZoom zoom;

  /* These belong to the shot that is being popped. */
  int n_planned;                  /* the first frames, which the last plan included */
  CuvPose predicted[MAX_STRIDES]; /* the corrections of its predicted nodes */
  CuvMeshPlan mesh_plan;
  CuvPoint mesh_reach; /* a moving average */
};

CuvSmoother *
cuv_smoother_new (void)
{
  CuvSmoother *self = g_new0 (CuvSmoother, 1);

  self->frames = g_ptr_array_new_with_free_func (g_free);
  self->nodes = g_array_new (FALSE, FALSE, sizeof (CuvPlanNode));
  return self;
}

void
cuv_smoother_free (CuvSmoother *self)
{
  g_ptr_array_unref (self->frames);
  g_array_unref (self->nodes);
  g_free (self);
}

static Frame *
get_frame (const CuvSmoother *self, int index)
{
  return self->frames->pdata[index];
}

void
cuv_smoother_push (CuvSmoother *self, const CuvFrameMotion *input)
{
  Frame *frame = g_new (Frame, 1);

  cuv_shot_advance (&self->shot, input);
  frame->in = self->shot.latest;
  frame->correction = (CuvPose){ { 0 } };
  g_ptr_array_add (self->frames, frame);
}

/* Sets the node's camera pose so that the change in (camera - correction) from `before` equals the
 * output's true motion, which is found by composing matrices. */
static void
accumulate_motion (CuvPlanNode *node, const CuvPlanNode *before, const CuvMatrix *motion)
{
  const CuvMatrix own = cuv_pose_to_matrix (&node->correction);
  const CuvMatrix output_matrix = cuv_matrix_multiply (cuv_pose_to_matrix (&before->correction),
      cuv_matrix_multiply (*motion, cuv_matrix_adjugate (&own)));

  node->camera = cuv_pose_from_matrix (&output_matrix);
  cuv_pose_add (&node->camera, &before->camera, 1);
  cuv_pose_add (&node->camera, &before->correction, -1);
  cuv_pose_add (&node->camera, &node->correction, 1);
}

/* Fills the nodes after `last` with predicted poses, and returns their number. */
static int
add_forecast (CuvPlanNode *last, const CuvForecast *forecast, double smoothing)
{
  const double seconds = fmax (forecast->seconds, CUV_PLAN_MIN_SECONDS);
  CuvPose motions[MAX_STRIDES];
  int frames[MAX_STRIDES], count = 0, lead = 0;
  double stride = 1;

  while (count < MAX_STRIDES && (count < HISTORY || lead * seconds < FORECAST_SPAN * smoothing)) {
    frames[count++] = lead += (int) stride;
    stride *= STRIDE_GROWTH;
  }
  cuv_forecast_predict (forecast, frames, count, motions);
  for (int i = 0; i < count; i++) {
    CuvPlanNode *node = last + 1 + i;

    node->lead_time = frames[i] * seconds;
    node->time = last->time + node->lead_time;
    node->camera = last->camera;
    cuv_pose_add (&node->camera, &motions[i], 1);
  }
  return count;
}

/* Plans the first `count` frames, of which those that were popped keep their corrections. */
static void
plan (CuvSmoother *self, int count, const CuvCropMargin *margin, double smoothing)
{
  CuvPlanNode *nodes =
      &g_array_index (g_array_set_size (self->nodes, count + MAX_STRIDES), CuvPlanNode, 0);

  for (int i = 0; i < count; i++) {
    const Frame *frame = get_frame (self, i);

    /* The last plan's first prediction is the best guess for a new frame. */
    nodes[i] = (CuvPlanNode){ i > 0 ? nodes[i - 1].time + frame->in.seconds : 0,
      .correction = i < self->n_planned ? frame->correction : self->predicted[0] };
    if (i > 0)
      accumulate_motion (&nodes[i], &nodes[i - 1], &frame->in.motion);
  }

  const int n_predicted =
      add_forecast (&nodes[count - 1], &get_frame (self, count - 1)->in.forecast, smoothing);
  for (int i = 0; i < n_predicted; i++)
    nodes[count + i].correction = self->predicted[i];

  cuv_plan_solve (nodes, count + n_predicted, self->n_popped, margin, smoothing);

  for (int i = self->n_popped; i < count; i++)
    get_frame (self, i)->correction = nodes[i].correction;
  for (int i = 0; i < n_predicted; i++)
    self->predicted[i] = nodes[count + i].correction;
  self->n_planned = count;
}

/* Returns the index after the last frame to plan: at the next cut, or the last frame pushed. */
static int
find_end (const CuvSmoother *self)
{
  int end = self->n_popped + 1;

  while (end < MIN ((int) self->frames->len, MAX_PLANNED_FRAMES)
      && !get_frame (self, end)->in.begins_shot)
    end++;
  return end;
}

static double
choose_zoom (CuvSmoother *self, int end, const CuvSmoothing *settings)
{
  const double least = fmax (settings->zoom, 1);
  CuvNeededMargin needed = { 0 };
  double known_seconds = 0;

  if (settings->max_zoom == 0) {
    self->zoom = (CuvZoom){ least };
    return settings->zoom;
  }

  for (int i = self->n_popped; i < end; i++) {
    needed.margin = MAX (needed.margin, get_frame (self, i)->in.needed.margin);
    needed.bound = MAX (needed.bound, get_frame (self, i)->in.needed.bound);
    known_seconds += get_frame (self, i)->in.seconds;
  }

  /* A greater zoom would give more margin than max_correction allows a correction to use. */
  const double useful = 1 / fmax (1 - 2 * settings->max_correction, 1 / settings->max_zoom);
  cuv_zoom_step (&self->zoom, settings->smoothing > 0 ? needed : (CuvNeededMargin){ 0 },
      known_seconds, least, fmax (useful, least), get_frame (self, self->n_popped)->in.seconds);
  return self->zoom.value;
}

static CuvCropMargin
get_margin (
    const CuvShotFrame *frame, const CuvShotBars *bars, const CuvSmoothing *settings, double zoom)
{
  const CuvPoint corner = cuv_shot_frame_get_corner (frame, bars);
  const CuvPoint pixel = { frame->to_centred.m[0], frame->to_centred.m[4] };

  return (CuvCropMargin){ corner,
    { settings->max_correction * (2 * corner.x + pixel.x),
        settings->max_correction * (2 * corner.y + pixel.y) },
    settings->max_zoom > 0 ? zoom : 0,
    { bars->sides.width > 0 ? bars->uncertainty * pixel.x : 0,
        bars->ends.width > 0 ? bars->uncertainty * pixel.y : 0 } };
}

/* Plans the next frame's path and mesh within one margin, and returns the mesh. */
static CuvMesh
correct (CuvSmoother *self, int end, const CuvCropMargin *margin, double smoothing)
{
  Frame *frame = get_frame (self, self->n_popped);
  const CuvPoint pixel = { frame->in.to_centred.m[0], frame->in.to_centred.m[4] };
  const CuvPoint size = cuv_crop_margin_get_size (margin);
  const CuvNodeValues *moves[MAX_PLANNED_FRAMES];

  for (int i = self->n_popped; i < end; i++)
    moves[i - self->n_popped] = &get_frame (self, i)->in.deformation;

  const CuvNodeValues mesh_correction =
      cuv_mesh_plan_step (&self->mesh_plan, moves, end - self->n_popped, frame->in.seconds,
          smoothing, 2 * MIN (margin->corner.x, margin->corner.y) / pixel.y);
  const CuvPoint reach = cuv_mesh_plan_get_reach (&mesh_correction);
  const double gain = -expm1 (-frame->in.seconds / RESERVE_SECONDS);
  CuvCropMargin for_path = *margin;

  self->mesh_reach.x += gain * (reach.x * pixel.x - self->mesh_reach.x);
  self->mesh_reach.y += gain * (reach.y * pixel.y - self->mesh_reach.y);
  for_path.inset.x += MIN (RESERVE_SHARE * self->mesh_reach.x, MAX_RESERVE * size.x);
  for_path.inset.y += MIN (RESERVE_SHARE * self->mesh_reach.y, MAX_RESERVE * size.y);

  for (int round = self->n_popped < self->n_planned ? 1 : FIRST_ROUNDS; round > 0; round--)
    plan (self, end, &for_path, smoothing);
  frame->correction = cuv_crop_margin_confine (margin, frame->correction);

  const CuvPoint rest = cuv_crop_margin_get_rest (margin, &frame->correction);

  return cuv_mesh_plan_make_mesh (
      &frame->in.layout, &mesh_correction, (CuvPoint){ rest.x / pixel.x, rest.y / pixel.y });
}

/* Forgets the plans, so that the next starts from no correction. */
static void
forget_plans (CuvSmoother *self)
{
  self->n_planned = self->n_popped;
  memset (self->predicted, 0, sizeof self->predicted);
  self->mesh_plan = (CuvMeshPlan){ 0 };
  self->mesh_reach = (CuvPoint){ 0 };
}

/* Keeps the frame that was just corrected as history. A shot that starts at rest gets the history
 * of a camera at rest, by repeating its first frame. */
static void
finish_frame (CuvSmoother *self, gboolean starts_at_rest)
{
  for (; starts_at_rest && self->n_popped < HISTORY - 1; self->n_popped++)
    g_ptr_array_insert (self->frames, 0, g_memdup2 (get_frame (self, 0), sizeof (Frame)));
  self->n_planned = MAX (self->n_planned, self->n_popped + 1);
  if (self->n_popped < HISTORY) {
    self->n_popped++;
  } else {
    g_ptr_array_remove_index (self->frames, 0);
    self->n_planned--;
  }
}

CuvCorrection
cuv_smoother_pop (CuvSmoother *self, const CuvSmoothing *settings)
{
  Frame *frame = get_frame (self, self->n_popped);

  if (frame->in.begins_shot) {
    g_ptr_array_remove_range (self->frames, 0, self->n_popped);
    self->n_popped = 0;
    forget_plans (self);
  }

  const int end = find_end (self);

  /* With too few frames to plan, a new shot starts with no correction and the previous zoom.
   * Otherwise it may start at any correction and zoom, since the cut hides the jump. */
  const gboolean starts_at_rest = frame->in.begins_shot && end <= HISTORY;
  if (frame->in.begins_shot && !starts_at_rest)
    self->zoom = (CuvZoom){ 0 };

  /* Bars take a few frames to confirm, so take them from the last known frame. */
  const CuvShotFrame *last = &get_frame (self, end - 1)->in;
  const double zoom = choose_zoom (self, end, settings);
  const CuvCropMargin margin = get_margin (&frame->in, &last->bars, settings, zoom);
  const CuvPoint size = cuv_crop_margin_get_size (&margin);
  const gboolean corrects = settings->smoothing > 0 && size.x > 0 && size.y > 0;
  CuvCorrection result = { .bars = { (int) last->bars.sides.width, (int) last->bars.ends.width } };

  if (corrects && !starts_at_rest && !last->is_locked) {
    result.mesh = correct (
        self, end, &margin, CLAMP (settings->smoothing, CUV_PLAN_MIN_SECONDS, MAX_SMOOTHING));
  } else {
    frame->correction = corrects && frame->in.is_locked
        ? cuv_crop_margin_confine (&margin, frame->in.to_fixed)
        : (CuvPose){ { 0 } };
    forget_plans (self);
  }

  const CuvMatrix zoomed = cuv_matrix_multiply (
      (CuvMatrix){ { zoom, 0, 0, 0, zoom, 0, 0, 0, 1 } }, cuv_pose_to_matrix (&frame->correction));
  const CuvMatrix to_pixels = cuv_matrix_invert (&frame->in.to_centred);

  result.matrix = cuv_matrix_conjugate (&zoomed, &to_pixels);
  finish_frame (self, starts_at_rest);
  return result;
}
