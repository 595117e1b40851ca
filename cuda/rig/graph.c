/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/graph.h"

/* A link agrees with the rig if its error is at most twice its own, plus this share of the
 * diagonal. Parallax and a lens that nobody has calibrated need that much. */
#define TOLERANCE 0.005

/* A smaller error, in pixels, is not worth a bend. */
#define LEAST_ERROR_TO_BEND 0.15

static CuvCameraSet
get_lowest (CuvCameraSet set)
{
  return set & (~set + 1);
}

static void
adjust (const CuvGraph *self, gboolean is_precise)
{
  const CuvCameraSet loose = self->rig->placed & ~self->fixed;
  const CuvCameraSet turning = self->fixed ? loose : loose & ~get_lowest (loose);

  cuv_bundle_adjust (&(CuvBundle){ self->links, self->n_links, turning, loose,
                         self->bends ? loose : 0, is_precise },
      self->rig);
}

void
cuv_graph_adjust (const CuvGraph *self)
{
  adjust (self, TRUE);
}

static double
get_mean_error (const CuvGraph *self)
{
  double sum = 0;

  for (int i = 0; i < self->n_links; i++)
    sum += cuv_link_get_error (self->links[i], self->rig);
  return sum / self->n_links;
}

void
cuv_graph_choose_bends (CuvGraph *self)
{
  const double error = get_mean_error (self);
  CuvRig rig = *self->rig;
  CuvGraph other = *self;

  if (!self->bends && error < LEAST_ERROR_TO_BEND)
    return;
  other.rig = &rig;
  other.bends = !self->bends;
  CUV_FOR_CAMERAS (i, rig.placed & ~self->fixed) {
    rig.camera[i].bend = 0;
  }
  cuv_graph_adjust (&other);

  const double bent = self->bends ? error : get_mean_error (&other);
  const double straight = self->bends ? get_mean_error (&other) : error;

  if (other.bends == (straight >= LEAST_ERROR_TO_BEND && bent < CUV_BENT_ERROR_SHARE * straight)) {
    *self->rig = rig;
    self->bends = other.bends;
  }
}

gboolean
cuv_graph_has_link (const CuvGraph *self, CuvCameraSet pair)
{
  for (int i = 0; i < self->n_links; i++) {
    if (cuv_link_get_cameras (self->links[i]) == pair)
      return TRUE;
  }
  return FALSE;
}

static gboolean
agrees (const CuvLink *link, const CuvRig *rig)
{
  return cuv_link_get_error (link, rig)
      <= 2 * link->error + TOLERANCE * cuv_rig_camera_get_diagonal (&rig->camera[link->to]);
}

gboolean
cuv_graph_close_loop (CuvGraph *self, CuvLink *link)
{
  if (agrees (link, self->rig)) {
    self->links[self->n_links++] = link;
    return TRUE;
  }

  /* Errors add up along a chain of cameras, so even a true link may leave a wide gap at first. */
  adjust (self, FALSE);

  const CuvRig before = *self->rig;
  gboolean all_agree = TRUE;

  self->links[self->n_links++] = link;
  adjust (self, FALSE);
  for (int i = 0; i < self->n_links; i++)
    all_agree = all_agree && agrees (self->links[i], self->rig);
  if (!all_agree) {
    *self->rig = before;
    self->n_links--;
  }
  return all_agree;
}

/* Places the link's camera that has no place yet. */
static void
add_camera (CuvGraph *self, CuvLink *link)
{
  const gboolean adds_from = (self->rig->placed & CUV_CAMERA (link->to)) != 0;
  const int index = adds_from ? link->from : link->to;
  const CuvRigCamera *known = &self->rig->camera[adds_from ? link->to : link->from];
  CuvRigCamera *camera = &self->rig->camera[index];

  /* A link knows the ratio of its focal lengths far better than the lengths themselves. */
  if (!cuv_rig_camera_has_lens (camera)) {
    camera->focal = known->focal
        * (adds_from ? link->from_focal / link->to_focal : link->to_focal / link->from_focal);
    camera->bend = known->bend;
  }
  camera->rotation = cuv_matrix_multiply (
      known->rotation, adds_from ? link->rotation : cuv_matrix_transpose (link->rotation));
  cuv_bundle_adjust (&(CuvBundle){ &link, 1, CUV_CAMERA (index), CUV_CAMERA (index),
                         self->bends ? CUV_CAMERA (index) : 0 },
      self->rig);
  self->rig->placed |= CUV_CAMERA (index);
  self->links[self->n_links++] = link;
}

static CuvCameraSet
find_group (const GPtrArray *links, CuvCameraSet group)
{
  for (CuvCameraSet before = 0; group != before;) {
    before = group;
    for (guint i = 0; i < links->len; i++) {
      const CuvCameraSet pair = cuv_link_get_cameras (links->pdata[i]);

      group |= pair & group ? pair : 0;
    }
  }
  return group;
}

/* Places one camera of the surest link of the largest group. */
static void
start (CuvRig *rig, const GPtrArray *links, CuvCameraSet seeds)
{
  CuvCameraSet largest = 0;

  CUV_FOR_CAMERAS (i, seeds) {
    const CuvCameraSet group = find_group (links, CUV_CAMERA (i));

    if (cuv_camera_set_count (group) > cuv_camera_set_count (largest))
      largest = group;
  }
  for (guint i = 0; i < links->len && !rig->placed; i++) {
    const CuvLink *link = links->pdata[i];

    if (cuv_link_get_cameras (link) & largest) {
      rig->camera[link->to].focal = link->to_focal;
      rig->camera[link->to].bend =
          cuv_rig_camera_has_lens (&rig->camera[link->to]) ? 0 : link->bend;
      rig->placed = CUV_CAMERA (link->to);
    }
  }
}

static int
compare_scores (gconstpointer a, gconstpointer b)
{
  const CuvLink *first = *(CuvLink *const *) a, *second = *(CuvLink *const *) b;

  return (first->score < second->score) - (first->score > second->score);
}

void
cuv_graph_grow (CuvGraph *self, GPtrArray *links, CuvCameraSet seeds)
{
  g_autofree gboolean *tried = g_new0 (gboolean, links->len);

  g_ptr_array_sort (links, compare_scores);
  for (guint i = 0; i < links->len; i++)
    self->bends |= ((CuvLink *) links->pdata[i])->bend != 0;
  if (!self->rig->placed)
    start (self->rig, links, seeds);

  for (guint i = 0; i < links->len;) {
    CuvLink *link = links->pdata[i];
    const CuvCameraSet pair = cuv_link_get_cameras (link);

    if (tried[i] || !(pair & self->rig->placed)) {
      i++;
      continue;
    }
    if (pair & ~self->rig->placed)
      add_camera (self, link);
    else if (!cuv_graph_has_link (self, pair))
      cuv_graph_close_loop (self, link);
    tried[i] = TRUE;
    i = 0;
  }
  if (self->n_links > 0)
    cuv_graph_adjust (self);
}
