/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts between GstCudaVisionRegistration and the fields of the homography meta. */
#include "gst/meta/homography.h"

#include "gst/common/format.h"

#define META_NAME GST_CUDA_VISION_HOMOGRAPHY_META_NAME

static const char *const kind_names[] = {
  [GST_CUDA_VISION_REFERENCE_PREVIOUS] = "previous",
  [GST_CUDA_VISION_REFERENCE_EARLIER] = "earlier",
  [GST_CUDA_VISION_REFERENCE_FIXED] = "fixed",
  [GST_CUDA_VISION_REFERENCE_STABILIZED] = "stabilized",
};

gboolean
gst_cuda_vision_registration_is_cut (const GstCudaVisionRegistration *registration)
{
  return registration->kind <= GST_CUDA_VISION_REFERENCE_EARLIER && !registration->result.valid
      && !registration->is_weak;
}

void
gst_cuda_vision_homography_meta_fill (
    GstStructure *fields, const GstCudaVisionRegistration *registration)
{
  const CuvHomographyResult *result = &registration->result;

  gst_cuda_vision_custom_meta_set_doubles (fields, "matrix", result->matrix.m, 9);

  /* clang-format off */
  gst_structure_set (fields,
      "valid", G_TYPE_BOOLEAN, result->valid,
      "matches", G_TYPE_UINT, result->matches,
      "inliers", G_TYPE_UINT, result->inliers,
      "error", G_TYPE_DOUBLE, result->error,
      "uncertainty", G_TYPE_DOUBLE, result->uncertainty,
      "coverage", G_TYPE_DOUBLE, result->coverage,
      "reference-width", G_TYPE_INT, registration->reference.width,
      "reference-height", G_TYPE_INT, registration->reference.height,
      "reference-kind", G_TYPE_STRING, kind_names[registration->kind],
      NULL);
  /* clang-format on */

  if (registration->kind <= GST_CUDA_VISION_REFERENCE_EARLIER)
    gst_structure_set (
        fields, "cut", G_TYPE_BOOLEAN, gst_cuda_vision_registration_is_cut (registration), NULL);
  if (registration->sequence > 0)
    gst_structure_set (fields, "sequence", G_TYPE_UINT64, registration->sequence, NULL);
  if (registration->reference_par_n > 0 && registration->reference_par_d > 0) {
    gst_structure_set (fields, "reference-pixel-aspect-ratio", GST_TYPE_FRACTION,
        registration->reference_par_n, registration->reference_par_d, NULL);
  }
}

void
gst_cuda_vision_homography_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const GstCudaVisionRegistration *registration)
{
  GstStructure *fields = gst_cuda_vision_custom_meta_add (buffer, META_NAME, info);

  gst_cuda_vision_homography_meta_fill (fields, registration);
  if (registration->inlier_flags)
    gst_structure_set (fields, "inlier-flags", GST_TYPE_BUFFER, registration->inlier_flags, NULL);
  if (registration->local_motion)
    gst_structure_set (fields, "local-motion", GST_TYPE_BUFFER, registration->local_motion, NULL);
  gst_cuda_vision_custom_meta_set_mesh (fields, &registration->mesh);
  if (registration->bars.width > 0 || registration->bars.height > 0) {
    gst_structure_set (fields, "bar-width", G_TYPE_INT, registration->bars.width, "bar-height",
        G_TYPE_INT, registration->bars.height, NULL);
  }
}

/* Accepts both gint and guint, since language bindings pick the type themselves. Returns 0 for a
 * field that is missing, negative or of another type. */
static int
get_count (const GstStructure *fields, const char *name)
{
  guint unsigned_value;
  int value;

  if (gst_structure_get_uint (fields, name, &unsigned_value))
    return (int) MIN (unsigned_value, G_MAXINT);
  return gst_structure_get_int (fields, name, &value) ? MAX (value, 0) : 0;
}

gboolean
gst_cuda_vision_homography_meta_get (
    GstBuffer *buffer, const GstVideoInfo *info, GstCudaVisionRegistration *registration)
{
  const GstStructure *fields = gst_cuda_vision_custom_meta_find (buffer, META_NAME, info);
  CuvHomographyResult *result = &registration->result;
  gboolean valid, cut;
  int par_n, par_d;

  if (!fields || !gst_structure_get_boolean (fields, "valid", &valid))
    return FALSE;

  *registration = (GstCudaVisionRegistration){
    .result = { .matches = get_count (fields, "matches"),
        .inliers = get_count (fields, "inliers") },
    .reference = { get_count (fields, "reference-width"), get_count (fields, "reference-height") },
    .inlier_flags = gst_cuda_vision_custom_meta_peek_buffer (fields, "inlier-flags"),
    .local_motion = gst_cuda_vision_custom_meta_peek_buffer (fields, "local-motion"),
    .mesh = gst_cuda_vision_custom_meta_get_mesh (fields),
    .bars = { get_count (fields, "bar-width"), get_count (fields, "bar-height") },
  };
  gst_structure_get_double (fields, "error", &result->error);
  gst_structure_get_double (fields, "uncertainty", &result->uncertainty);
  gst_structure_get_double (fields, "coverage", &result->coverage);
  gst_structure_get_uint64 (fields, "sequence", &registration->sequence);
  registration->is_weak = !valid && gst_structure_get_boolean (fields, "cut", &cut) && !cut;

  if (gst_structure_get_fraction (fields, "reference-pixel-aspect-ratio", &par_n, &par_d)
      && par_n > 0) {
    registration->reference_par_n = par_n;
    registration->reference_par_d = par_d;
  }

  /* Applications can write this meta too, so the matrix is checked. */
  result->valid = valid
      && gst_cuda_vision_custom_meta_get_doubles (fields, "matrix", result->matrix.m, 9)
      && cuv_matrix_check (&result->matrix, NULL);
  if (!result->valid)
    result->matrix = CUV_MATRIX_IDENTITY;

  if (info && (registration->reference.width == 0 || registration->reference.height == 0)) {
    GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);

    registration->reference = (CuvSize){ visible.w, visible.h };
  }
  for (guint kind = 0; kind < G_N_ELEMENTS (kind_names); kind++) {
    if (g_strcmp0 (gst_structure_get_string (fields, "reference-kind"), kind_names[kind]) == 0)
      registration->kind = kind;
  }
  return TRUE;
}

void
gst_cuda_vision_homography_meta_forget_inliers (GstBuffer *buffer)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, META_NAME);

  if (meta)
    gst_structure_remove_field (gst_custom_meta_get_structure (meta), "inlier-flags");
}
