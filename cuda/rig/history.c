/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are exercised by test_evidence_adds_up_over_frames. */
#include "cuda/rig/history.h"

#include "cuda/rig/camera-features.h"
#include "cuda/rig/ransac.h"

/* Matches and pairs are forgotten after MAX_AGE attempts. Each attempt multiplies a kept pair's
 * score by KEPT_SCORE. */
#define MAX_AGE 12
#define KEPT_SCORE 0.9

/* Of each frame, this many of the best matches are kept. */
#define MATCHES_PER_FRAME 60

typedef struct {
  CuvPair match;
  guint frame;
} OldMatch;

/* What is kept for one pair of cameras. */
typedef struct {
  GArray *matches; /* of OldMatch, the oldest first */
  CuvCameraPair *pair;
  guint pair_frame;
  double lens_focal[2]; /* that the pair was made with, or 0 without a lens */
} Entry;

struct CuvCalibrationHistory {
  Entry entry[CUV_MAX_CAMERAS][CUV_MAX_CAMERAS];
  guint frame;
};

CuvCalibrationHistory *
cuv_history_new (void)
{
  return g_new0 (CuvCalibrationHistory, 1);
}

#define FOR_ENTRIES(entry, self)               \
  for (Entry * (entry) = &(self)->entry[0][0]; \
       (entry) <= &(self)->entry[CUV_MAX_CAMERAS - 1][CUV_MAX_CAMERAS - 1]; (entry)++)

void
cuv_history_free (CuvCalibrationHistory *self)
{
  FOR_ENTRIES (entry, self)
  {
    g_clear_pointer (&entry->matches, g_array_unref);
    g_clear_pointer (&entry->pair, cuv_camera_pair_free);
  }
  g_free (self);
}

void
cuv_history_begin_frame (CuvCalibrationHistory *self)
{
  self->frame++;
  FOR_ENTRIES (entry, self)
  {
    while (entry->matches && entry->matches->len > 0
        && self->frame - g_array_index (entry->matches, OldMatch, 0).frame > MAX_AGE)
      g_array_remove_index (entry->matches, 0);
    if (self->frame - entry->pair_frame > MAX_AGE)
      g_clear_pointer (&entry->pair, cuv_camera_pair_free);
    if (entry->pair)
      entry->pair->score *= KEPT_SCORE;
  }
}

/* A still scene gives the same matches in every frame, and they must count only once. The tolerance
 * is in pixels. */
static gboolean
is_same_match (const CuvPair *a, const CuvPair *b)
{
  return fabsf (a->x - b->x) + fabsf (a->y - b->y) + fabsf (a->u - b->u) + fabsf (a->v - b->v) < 4;
}

GArray *
cuv_history_pool_matches (CuvCalibrationHistory *self, int from, int to, const GArray *matches)
{
  Entry *entry = &self->entry[from][to];
  const CuvPair *fresh = (const CuvPair *) matches->data;
  g_autoptr (GArray) pooled = g_array_new (FALSE, FALSE, sizeof (CuvPair));

  if (!entry->matches)
    entry->matches = g_array_new (FALSE, FALSE, sizeof (OldMatch));
  g_array_append_vals (pooled, fresh, matches->len);
  for (guint i = entry->matches->len; i-- > 0;) {
    const OldMatch old = g_array_index (entry->matches, OldMatch, i);
    gboolean is_replaced = old.frame == self->frame;

    for (guint k = 0; k < matches->len && !is_replaced; k++)
      is_replaced = is_same_match (&old.match, &fresh[k]);
    if (is_replaced)
      g_array_remove_index (entry->matches, i);
    else
      g_array_append_val (pooled, old.match);
  }
  for (guint i = 0; i < MIN (matches->len, MATCHES_PER_FRAME); i++)
    g_array_append_vals (entry->matches, &(OldMatch){ fresh[i], self->frame }, 1);

  if (pooled->len < matches->len + MAX (CUV_RANSAC_MIN_INLIERS / 2, matches->len / 2))
    return NULL;
  g_array_sort (pooled, cuv_compare_match_ratios);
  return g_steal_pointer (&pooled);
}

static double
get_lens_focal (const CuvRigCamera *camera)
{
  return cuv_rig_camera_has_lens (camera) ? camera->focal : 0;
}

static gboolean
has_pair_for (const Entry *entry, const CuvRig *rig)
{
  return entry->pair && entry->lens_focal[0] == get_lens_focal (&rig->camera[entry->pair->from])
      && entry->lens_focal[1] == get_lens_focal (&rig->camera[entry->pair->to]);
}

static CuvCameraPair *
copy_pair (const CuvCameraPair *pair)
{
  CuvCameraPair *copy = g_memdup2 (pair, sizeof *pair);

  copy->observations = g_array_copy (pair->observations);
  return copy;
}

void
cuv_history_keep_pair (CuvCalibrationHistory *self, const CuvRig *rig, const CuvCameraPair *pair)
{
  Entry *entry = &self->entry[pair->from][pair->to];

  if (has_pair_for (entry, rig) && entry->pair->score >= pair->score)
    return;
  g_clear_pointer (&entry->pair, cuv_camera_pair_free);
  entry->pair = copy_pair (pair);
  entry->pair_frame = self->frame;
  entry->lens_focal[0] = get_lens_focal (&rig->camera[pair->from]);
  entry->lens_focal[1] = get_lens_focal (&rig->camera[pair->to]);
}

CuvCameraPair *
cuv_history_get_pair (const CuvCalibrationHistory *self, const CuvRig *rig, int from, int to)
{
  const Entry *entry = &self->entry[from][to];

  return has_pair_for (entry, rig) ? copy_pair (entry->pair) : NULL;
}
