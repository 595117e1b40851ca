/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the motion from a frame to a reference. Feature matches find any motion, but are few,
 * imprecise and clustered where contrast is high. Aligning pixels is precise, but needs a start. So
 * matches, the caller's guesses and two searches propose motions, and alignment refines and
 * verifies them. The result is deterministic. Use a registrar from one thread at a time. */
#pragma once

#include "cuda/motion/register/job.h"
#include "cuda/motion/views/views.h"

/* How the last job came to its result. */
typedef struct {
  double step; /* of the alignment that confirmed it (see CuvAlignment), or 0 */
  gboolean across_spectra;
  double usual_coverage; /* for the next job, if that is of the same scene */
  gboolean is_doubtful;  /* it is not valid, or so weak that a search may find a better one */

  /* Whether any alignment was tried, and whether one was contradicted: both images have texture,
   * and it does not match. */
  gboolean compared_pixels, pixels_differ;
} CuvFinding;

/* Holds the scratch memory, which is linear in the number of features. */
typedef struct CuvRegistrar CuvRegistrar;

/* All work goes to `stream`, which must outlive the registrar. */
CuvRegistrar *cuv_registrar_new (CuvStream *stream);
void cuv_registrar_free (CuvRegistrar *registrar);

/* Waits for the result. If the reference is not found, the result is invalid; that is no error. */
gboolean cuv_registrar_run (CuvRegistrar *registrar, const CuvRegisterJob *job,
    CuvHomographyResult *result, GError **error);

CuvFinding cuv_registrar_get_finding (const CuvRegistrar *registrar);

/* These two continue from the job and the result of the last run, whose images must both have
 * `levels`. The first searches across spectra, and `pools` is as in spectra/search.h. The second
 * searches the simulated views (views.h), and is only for a result that is not valid. */
gboolean cuv_registrar_search_spectra (
    CuvRegistrar *registrar, gboolean pools, CuvHomographyResult *result, GError **error);
gboolean cuv_registrar_search_views (CuvRegistrar *registrar, const CuvViews *reference_views,
    const CuvViews *frame_views, CuvHomographyResult *result, GError **error);
