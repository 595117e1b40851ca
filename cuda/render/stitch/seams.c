/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/seams.h"

#include "cuda/render/stitch/host.h"
#include "cuda/render/stitch/mesh.h"

/* The constants were chosen by hand. kernels-stitch and stitch-calibration exercise them. */
#define WANTED_NODES 12000
#define FAR 1e6f

/* A fisheye's picture is taken to fade out this many radians from its axis, since a calibration
 * does not say where its circle ends. */
#define FISHEYE_RIM 1.75

/* The least centrality of a point that is shown at all. */
#define LEAST_CENTRALITY 1e-6f

/* A mask pushes seams away over this share of the typical side. */
#define MASK_REACH 0.25f

static int
count_nodes (const CuvSeams *self)
{
  return cuv_grid_count_nodes (self->fields.grid);
}

/* Gives a zero for each node. */
static float *
new_field (const CuvSeams *self)
{
  return g_new0 (float, (guint) count_nodes (self));
}

/* A chamfer distance transform: each value becomes the minimum, over all nodes, of that node's
 * value plus its distance. */
static void
spread_distances_once (const CuvSeams *self, float *distances)
{
  const int columns = self->fields.grid.columns, count = count_nodes (self);
  const float straight = self->fields.grid.step, slanted = (float) G_SQRT2 * straight;

  for (int direction = 1; direction >= -1; direction -= 2) {
    float *at = direction > 0 ? distances : distances + count - 1;
    const ptrdiff_t back = -direction, up = back * columns;

    for (int row = 0; row < self->fields.grid.rows; row++) {
      for (int column = 0; column < columns; column++, at += direction) {
        if (column > 0)
          *at = MIN (*at, at[back] + straight);
        if (row > 0)
          *at = MIN (*at, at[up] + straight);
        if (row > 0 && column > 0)
          *at = MIN (*at, at[up + back] + slanted);
        if (row > 0 && column + 1 < columns)
          *at = MIN (*at, at[up - back] + slanted);
      }
    }
  }
}

/* The same, and around a ring. */
static void
spread_distances (const CuvSeams *self, float *distances)
{
  const int columns = self->fields.grid.columns;

  spread_distances_once (self, distances);
  if (!self->wraps)
    return;
  for (int first = 0, last = columns - 1; first < count_nodes (self);
       first += columns, last += columns)
    distances[first] = distances[last] = MIN (distances[first], distances[last]);
  spread_distances_once (self, distances);
}

/* The distorted radius at which a lens's picture ends, or infinity. */
static float
find_rim (const CuvLens *lens)
{
  if (lens->model == CUV_LENS_NONE)
    return INFINITY;

  const double angle = fmin (cuv_lens_get_limit_angle (lens), FISHEYE_RIM);
  CuvRay rim;

  cuv_lens_distort (lens, (CuvRay){ (float) sin (angle), 0, (float) cos (angle) }, &rim);
  return fabsf (rim.x);
}

/* Centrality is a product of parabolas, so that two cameras side by side get a straight seam. */
static float
get_centrality (const CuvStitchCamera *own, float rim, CuvSpot at)
{
  const CuvMap *map = &own->map;
  const float u = (2 * at.x + 1) / (float) map->input.width - 1;
  const float v = (2 * at.y + 1) / (float) map->input.height - 1;
  const float *camera = map->lens.camera;
  float lens = 1;

  if (!(fabsf (u) < 1 && fabsf (v) < 1) || cuv_rim_hides (&own->rim, at))
    return 0;
  if (cuv_rim_exists (&own->rim)) {
    const float to_edge = 4 * fminf (1 - u * u, 1 - v * v);

    return fmaxf (fminf (1 - cuv_rim_get_radius2 (&own->rim, at), to_edge), LEAST_CENTRALITY);
  }
  if (isfinite (rim)) {
    const float x = (at.x * camera[8] - camera[2]) / camera[0];
    const float y = (at.y * camera[8] - camera[5]) / camera[4];

    lens -= (x * x + y * y) / (rim * rim);
  }
  return fmaxf ((1 - u * u) * (1 - v * v) * lens, LEAST_CENTRALITY);
}

/* Fills in a camera's map and nodes. Returns how many of them it shows if the mask is ignored. */
static int
locate_nodes (CuvSeams *self, int camera, const CuvStitchCamera *own)
{
  const CuvGrid grid = self->fields.grid;
  const float width = (float) own->map.input.width, height = (float) own->map.input.height;
  const float radius = hypotf (width, height) / 2, rim = find_rim (&own->map.lens);
  const CuvRim corners = { { (width - 1) / 2, (height - 1) / 2 }, { radius, radius } };
  CuvSeamNode *nodes = self->nodes[camera] = g_new0 (CuvSeamNode, count_nodes (self));
  int shown = 0;

  self->camera[camera] =
      (CuvCameraGeometry){ own->map, .circle = cuv_rim_exists (&own->rim) ? own->rim : corners,
        .has_rim = cuv_rim_exists (&own->rim) };
  for (int i = 0; i < count_nodes (self); i++) {
    nodes[i].spot = cuv_camera_locate (&own->map, self->size, cuv_grid_locate_node (grid, i));
    nodes[i].centrality = get_centrality (own, rim, nodes[i].spot);
    shown += nodes[i].centrality > 0;
  }
  return shown;
}

static void
apply_mask (CuvSeams *self, int camera, GBytes *mask)
{
  const CuvSize size = self->camera[camera].map.input;
  const CuvStitchSource source = { { { .width = size.width, .height = size.height } },
    .mask = g_bytes_get_data (mask, NULL) };
  const int count = count_nodes (self);
  const float reach = MASK_REACH * self->typical_side;
  g_autofree float *distances = new_field (self);
  CuvSeamNode *nodes = self->nodes[camera];

  for (int i = 0; i < count; i++)
    distances[i] = nodes[i].centrality > 0 && !cuv_source_shows (&source, nodes[i].spot) ? 0 : FAR;
  spread_distances (self, distances);
  for (int i = 0; i < count; i++)
    nodes[i].centrality *= MIN (distances[i] / reach, 1);
}

/* From steps of the grid to steps in the frame, up to their signs. */
static CuvJacobian
get_jacobian (const CuvSeams *self, const CuvSeamNode *nodes, int index)
{
  const CuvSpot at = nodes[index].spot;
  const CuvSpot a = nodes[index % self->fields.grid.columns > 0 ? index - 1 : index + 1].spot;
  const CuvSpot b = nodes[index >= self->fields.grid.columns ? index - self->fields.grid.columns
                                                             : index + self->fields.grid.columns]
                        .spot;

  return (CuvJacobian){ a.x - at.x, b.x - at.x, a.y - at.y, b.y - at.y };
}

/* Gives a camera's score at each node, and sets its typical and its largest scale. */
static float *
score_nodes (CuvSeams *self, int camera)
{
  const CuvSeamNode *nodes = self->nodes[camera];
  float *scores = new_field (self);
  double weighted = 0, total = 0;
  float largest = 0;

  for (int i = 0; i < count_nodes (self); i++) {
    if (nodes[i].centrality > 0) {
      const CuvJacobian j = get_jacobian (self, nodes, i);
      const float area = fabsf (cuv_jacobian_determinant (j));
      const float scale = area > 0 ? sqrtf (area) / self->fields.grid.step : LEAST_CENTRALITY;

      largest = fmaxf (largest, cuv_jacobian_get_box_side (j));
      /* Detail counts for less than the edges, where a camera on a vehicle sees the vehicle. */
      scores[i] = nodes[i].centrality * sqrtf (scale);
      weighted += nodes[i].centrality * scale;
      total += nodes[i].centrality;
    }
  }
  self->camera[camera].scale = total > 0 ? (float) (weighted / total) : 1;
  self->camera[camera].largest_step = largest / self->fields.grid.step;
  return scores;
}

/* The camera with the best score at a node, and the two best scores. */
typedef struct {
  int camera;
  float best, second;
  float distance; /* from the owner's region, if no camera shows the node */
} Owner;

static void
update_owners (const CuvSeams *self, int camera, const float *scores, Owner *owners)
{
  for (int i = 0; i < count_nodes (self); i++) {
    Owner *node = &owners[i];

    if (scores[i] > node->best)
      *node = (Owner){ camera, scores[i], node->best };
    else
      node->second = MAX (node->second, scores[i]);
  }
}

/* A node that no camera shows joins the nearest region, so that seams run straight out of the
 * picture and not along its rim. */
static void
extend_region (const CuvSeams *self, int camera, Owner *owners)
{
  g_autofree float *distance = new_field (self);

  for (int i = 0; i < count_nodes (self); i++)
    distance[i] = owners[i].best > 0 && owners[i].camera == camera ? 0 : FAR;
  spread_distances (self, distance);
  for (int i = 0; i < count_nodes (self); i++) {
    if (distance[i] < owners[i].distance)
      owners[i] = (Owner){ camera, .distance = distance[i] };
  }
}

/* If the camera's seam crosses between two adjacent nodes, this puts it where the scores are equal.
 */
static void
cross_seam (const CuvSeams *self, int camera, const float *scores, const Owner *owners,
    const int ends[2], float *distances)
{
  const int a = ends[0], b = ends[1];
  float margins[2];

  if ((owners[a].camera == camera) == (owners[b].camera == camera))
    return;
  for (int i = 0; i < 2; i++) {
    const Owner *node = &owners[ends[i]];

    margins[i] = node->best - (node->camera == camera ? node->second : scores[ends[i]]);
  }
  for (int i = 0; i < 2; i++) {
    const gboolean is_shown = owners[a].best > 0 && owners[b].best > 0;
    const float share =
        is_shown && margins[0] + margins[1] > 0 ? margins[i] / (margins[0] + margins[1]) : 0.5f;

    distances[ends[i]] = MIN (distances[ends[i]], share * self->fields.grid.step);
  }
}

static void
measure_region (CuvSeams *self, int camera, const float *scores, const Owner *owners)
{
  const int count = count_nodes (self), columns = self->fields.grid.columns;
  CuvFieldNode *field = cuv_fields_get_nodes (&self->fields, camera);
  g_autofree float *distances = new_field (self);

  for (int i = 0; i < count; i++)
    distances[i] = FAR;
  for (int i = 0; i < count; i++) {
    if (i % columns > 0)
      cross_seam (self, camera, scores, owners, (int[]){ i - 1, i }, distances);
    else if (self->wraps
        && (owners[i].camera == camera) != (owners[i + columns - 1].camera == camera))
      distances[i] = 0;
    if (i >= columns)
      cross_seam (self, camera, scores, owners, (int[]){ i - columns, i }, distances);
  }
  spread_distances (self, distances);
  for (int i = 0; i < count; i++)
    field[i].distance = field[i].slow_distance =
        owners[i].camera == camera ? distances[i] : -distances[i];
}

static void
divide_panorama (CuvSeams *self)
{
  g_autofree Owner *owners = g_new0 (Owner, count_nodes (self));
  float *scores[CUV_MAX_CAMERAS] = { NULL };

  for (int i = 0; i < count_nodes (self); i++)
    owners[i].distance = INFINITY;
  CUV_FOR_CAMERAS (camera, self->fields.cameras) {
    scores[camera] = score_nodes (self, camera);
    update_owners (self, camera, scores[camera], owners);
  }
  CUV_FOR_CAMERAS (camera, self->fields.cameras)
    extend_region (self, camera, owners);
  for (int camera = 0; camera < CUV_MAX_CAMERAS; camera++) {
    if (scores[camera])
      measure_region (self, camera, scores[camera], owners);
    g_free (scores[camera]);
  }
}

static CuvGrid
choose_grid (CuvSize size, gboolean wraps)
{
  const int step =
      MAX ((int) ceil (sqrt ((double) size.width * size.height / WANTED_NODES)), CUV_CELL);
  CuvGrid grid = cuv_grid_cover (size, step);

  /* A ring's last column must fall exactly on its first. */
  if (wraps) {
    grid.step = (float) size.width / (float) (grid.columns - 1);
    grid.rows = (int) ceilf ((float) size.height / grid.step) + 1;
  }
  return grid;
}

CuvSeams *
cuv_seams_new (
    const CuvStitchCamera cameras[CUV_MAX_CAMERAS], const CuvChart *panorama, CuvSize size)
{
  CuvSeams *self = g_new0 (CuvSeams, 1);
  int shown = 0, showing = 0;

  self->size = size;
  self->panorama = *panorama;
  self->wraps = panorama->projection != CUV_VIEW_PERSPECTIVE
      && fabs (2 * G_PI * fabsf (panorama->focal.x) - size.width) < 1;
  self->fields.grid = choose_grid (size, self->wraps);

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (cameras[i].map.input.width > 0) {
      const int own = locate_nodes (self, i, &cameras[i]);

      self->fields.cameras |= CUV_CAMERA (i);
      shown += own;
      showing += own > 0;
    }
  }
  self->fields.nodes = g_new0 (
      CuvFieldNode, (gsize) count_nodes (self) * cuv_camera_set_count (self->fields.cameras));
  self->typical_side =
      self->fields.grid.step * sqrtf ((float) MAX (shown, 1) / (float) MAX (showing, 1));

  CUV_FOR_CAMERAS (i, self->fields.cameras) {
    if (cameras[i].mask)
      apply_mask (self, i, cameras[i].mask);
  }
  divide_panorama (self);
  return self;
}

void
cuv_seams_free (CuvSeams *self)
{
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    g_free (self->nodes[i]);
  g_free (self->fields.nodes);
  g_free (self);
}

CuvCameraSet
cuv_seams_find_near (const CuvSeams *self, CuvSpot at, float reach)
{
  const CuvGridCell cell = cuv_grid_find_cell (self->fields.grid, at);
  CuvCameraSet near = 0;

  CUV_FOR_CAMERAS (camera, self->fields.cameras) {
    if (cuv_fields_read (&self->fields, camera, cell).distance > -reach)
      near |= CUV_CAMERA (camera);
  }
  return near;
}

/* A ring of further nodes is taken too, since a frame's edge can bulge between two. */
static gboolean
may_touch (const CuvSeams *self, int camera, CuvRect rect)
{
  const CuvGrid grid = self->fields.grid;
  const int left = MAX ((int) ((float) rect.x / grid.step) - 1, 0);
  const int top = MAX ((int) ((float) rect.y / grid.step) - 1, 0);
  const int right = MIN ((int) ((float) (rect.x + rect.width) / grid.step) + 2, grid.columns - 1);
  const int bottom = MIN ((int) ((float) (rect.y + rect.height) / grid.step) + 2, grid.rows - 1);
  const CuvSize size = self->camera[camera].map.input;
  CuvSpot low = { INFINITY, INFINITY }, high = { -INFINITY, -INFINITY };

  for (int row = top; row <= bottom; row++) {
    for (int i = row * grid.columns + left; i <= row * grid.columns + right; i++) {
      const CuvSpot spot = self->nodes[camera][i].spot;

      /* Written so that NaN changes nothing. */
      low = (CuvSpot){ MIN (spot.x, low.x), MIN (spot.y, low.y) };
      high = (CuvSpot){ MAX (spot.x, high.x), MAX (spot.y, high.y) };
    }
  }
  return high.x >= -1 && low.x <= (float) size.width && high.y >= -1
      && low.y <= (float) size.height;
}

CuvCameraSet
cuv_seams_find_touching (const CuvSeams *self, CuvRect rect)
{
  CuvCameraSet touching = 0;

  CUV_FOR_CAMERAS (camera, self->fields.cameras)
    touching |= may_touch (self, camera, rect) ? CUV_CAMERA (camera) : 0;
  return touching;
}
