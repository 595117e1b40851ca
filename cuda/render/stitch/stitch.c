/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stitcher's entry points. They notice a change of geometry, and run each frame's stages. */
#include "cuda/render/stitch/stitch.h"

#include "cuda/render/stitch/cpu.h"
#include "cuda/render/stitch/exposure.h"
#include "cuda/render/stitch/host.h"
#include "cuda/render/stitch/multiband.h"
#include "cuda/render/stitch/parallax/layout.h"
#include "cuda/render/stitch/parallax/parallax.h"
#include "cuda/render/stitch/sources.h"
#include "cuda/render/stitch/tuned.h"
#include "cuda/runtime/backend.h"

/* A feather reaches this share of a camera's typical side from the seam. Chosen by hand. */
#define FEATHER_RAMP 0.05f

struct CuvStitcher {
  CuvStream *stream;

  /* What the tables were made for. The masks are references. */
  gboolean has_tables;
  CuvStitchParams params;
  CuvSize output;
  CuvCameraSet with_alpha;

  CuvStitchTables tables;
  CuvStitchSources sources;
  CuvMultiband multiband;
  CuvExposure exposure;
  CuvParallax parallax;
};

CuvStitcher *
cuv_stitcher_new (CuvStream *stream)
{
  CuvStitcher *self = g_new0 (CuvStitcher, 1);

  self->stream = stream;
  return self;
}

/* The stream must be idle. */
static void
forget_cameras (CuvStitcher *self)
{
  self->has_tables = FALSE;
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    g_clear_pointer (&self->params.camera[i].mask, g_bytes_unref);
  cuv_stitch_sources_clear (&self->sources);
  cuv_multiband_clear (&self->multiband);
  cuv_parallax_clear (&self->parallax);
}

void
cuv_stitcher_free (CuvStitcher *self)
{
  cuv_stream_wait (self->stream, NULL);
  forget_cameras (self);
  cuv_stitch_tables_clear (&self->tables);
  cuv_exposure_clear (&self->exposure);
  g_free (self);
}

static gboolean
is_same_camera (const CuvStitchCamera *a, const CuvStitchCamera *b)
{
  return a->mask == b->mask && a->keeps_geometry == b->keeps_geometry
      && cuv_size_equal (a->map.input, b->map.input)
      && cuv_size_equal (a->map.output, b->map.output)
      && cuv_has_same_bytes (&a->rim, &b->rim, sizeof a->rim)
      && cuv_has_same_bytes (&a->map.matrix, &b->map.matrix, sizeof a->map.matrix)
      && cuv_has_same_bytes (
          &a->map.lens, &b->map.lens, G_STRUCT_OFFSET (CuvLens, limit) + sizeof (float));
}

static gboolean
tables_are_current (
    const CuvStitcher *self, CuvSize output, CuvCameraSet with_alpha, const CuvStitchParams *params)
{
  const CuvStitchParams *own = &self->params;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (!is_same_camera (&own->camera[i], &params->camera[i]))
      return FALSE;
  }
  return self->has_tables && own->blend == params->blend && own->parallax == params->parallax
      && own->has_view == params->has_view && self->with_alpha == with_alpha
      && cuv_has_same_bytes (&own->panorama, &params->panorama, sizeof own->panorama)
      && cuv_size_equal (self->output, output);
}

static CuvSeams *
make_seams (CuvSize size, const CuvStitchParams *params)
{
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    size = params->camera[i].map.input.width > 0 ? params->camera[i].map.output : size;

  const CuvChart flat = cuv_chart_from_flat_picture (size);

  return cuv_seams_new (
      params->camera, params->panorama.focal.y > 0 ? &params->panorama : &flat, size);
}

static gboolean
make_tables (CuvStitcher *self, CuvSize output, CuvCameraSet with_alpha,
    const CuvStitchParams *params, GError **error)
{
  g_autoptr (CuvSeams) seams = make_seams (output, params);
  g_autoptr (GArray) joins = params->parallax ? cuv_joins_lay_out (seams, params->camera)
                                              : g_array_new (FALSE, FALSE, sizeof (CuvJoin));
  const gboolean has_bands = params->blend == CUV_BLEND_MULTIBAND;
  const float feather = params->blend == CUV_BLEND_FEATHER ? FEATHER_RAMP * seams->typical_side : 0;
  const CuvStitchTablesJob job = { seams, params->camera, joins, output, params->has_view,
    with_alpha, MAX (feather, CUV_BAND_RAMP), has_bands ? cuv_multiband_get_reach (seams) : 0 };

  if (!cuv_stream_wait (self->stream, error))
    return FALSE;
  forget_cameras (self);
  if (!cuv_exposure_prepare (&self->exposure, self->stream, seams, error)
      || !cuv_stitch_tables_make (&self->tables, self->stream, &job, error)
      || !cuv_parallax_prepare (
          &self->parallax, self->stream, joins, &self->tables.args.geometry, error)
      || (has_bands
          && !cuv_multiband_prepare (
              &self->multiband, self->stream, seams, joins, &self->tables, error)))
    return FALSE;

  self->params = *params;
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (params->camera[i].mask)
      g_bytes_ref (params->camera[i].mask);
  }
  self->output = output;
  self->with_alpha = with_alpha;
  self->has_tables = TRUE;
  return TRUE;
}

/* Measures the exposure and follows the scene, and gives the geometry that results. */
static gboolean
analyse (CuvStitcher *self, const CuvStitchSource *sources, const CuvStitchParams *params,
    CuvStitchGeometry *geometry, GError **error)
{
  if (!params->match_exposure)
    cuv_exposure_reset (&self->exposure);
  else if (!cuv_exposure_follow (&self->exposure, self->stream, sources, params->seconds, error))
    return FALSE;

  const CuvParallaxFrame frame = { sources, self->exposure.balances, self->exposure.vignetting,
    params->seconds };

  *geometry = self->tables.args.geometry;
  geometry->view = params->view;
  geometry->vignetting = self->exposure.vignetting;
  if (self->parallax.args.n_joins == 0)
    return TRUE;
  geometry->fields = self->parallax.args.fields;
  return cuv_parallax_run (&self->parallax, self->stream, &frame, error);
}

static gboolean
blend (CuvStitcher *self, const CuvStitchBlendArgs *args, GError **error)
{
  if (!cuv_device_is_cuda (self->stream->device))
    return cuv_stitch_blend_in_runs (self->stream, args, &self->sources, error);

  const char *tuned = cuv_stitch_choose_tuned_kernel (
      &args->dst, self->sources.frames, self->tables.args.geometry.fields.cameras);
  const char *kernel = self->sources.filters_areas ? "cuv_stitch_blend_areas_kernel"
      : tuned                                      ? tuned
                                                   : "cuv_stitch_blend_kernel";

  return CUV_LAUNCH_EARLY (
      self->stream, kernel, args->mesh.n_tiles, 1, CUV_STITCH_THREADS, *args, error);
}

gboolean
cuv_stitcher_run (CuvStitcher *self, const CuvImage *dst, const CuvImage frames[CUV_MAX_CAMERAS],
    const CuvStitchParams *params, GError **error)
{
  const CuvSize output = { dst->width, dst->height };
  CuvCameraSet with_alpha = 0;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    with_alpha |= params->camera[i].map.input.width > 0 && frames[i].has_alpha ? CUV_CAMERA (i) : 0;
  if (!tables_are_current (self, output, with_alpha, params)
      && !make_tables (self, output, with_alpha, params, error))
    return FALSE;

  const CuvStitchGeometry *nominal = &self->tables.args.geometry;
  const CuvStitchSourceJob job = { dst, frames, nominal->fields.cameras, self->tables.camera,
    params->has_view ? nominal->panorama.focal.y / params->view.focal.y : 1 };
  CuvStitchBlendArgs args = { *dst, .corrections = self->multiband.corrections,
    .alpha_scale = (float) ((1 << dst->depth) - 1) / 255,
    .is_hard = params->blend == CUV_BLEND_NONE };
  CuvStitchGeometry geometry;

  if (!cuv_stitch_sources_describe (&self->sources, self->stream, &job, args.sources, error)
      || !analyse (self, args.sources, params, &geometry, error)
      || !cuv_stitch_tables_update_mesh (
          &self->tables, self->stream, &geometry, args.sources, error))
    return FALSE;

  args.mesh = self->tables.made.mesh;
  cuv_color_from_argb (dst, dst->has_alpha ? 0 : 0xff000000, args.background);
  CUV_FOR_CAMERAS (i, job.cameras)
    cuv_stitch_sources_chain (
        &self->sources, i, &self->exposure.balances[i], *dst, &args.sources[i]);

  return (!args.corrections
             || cuv_multiband_run (&self->multiband, self->stream, &self->tables, &args,
                 self->sources.filters_areas, error))
      && blend (self, &args, error);
}
