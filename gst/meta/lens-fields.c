/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/lens-fields.h"

#include <gobject/gvaluecollector.h>

#include "gst/meta/custom.h"

/* Each takes 2 KB. */
#define MAX_INTERNED 512

#define N_FIELDS 6

/* It never changes. Looking its values up by name would double the cost of lending them. */
typedef struct {
  GstStructure *structure;
  const char *names[N_FIELDS];
  const GValue *values[N_FIELDS];
} Interned;

static GRWLock interned_lock;
static GHashTable *interned; /* from CuvLensParams to Interned */

static void
make_fields (GstStructure *fields, const CuvLensParams *params)
{
  gst_structure_set (fields, "model", G_TYPE_STRING, cuv_lens_model_names[params->model],
      "projection", G_TYPE_STRING, cuv_view_projection_names[params->projection], NULL);
  gst_cuda_vision_custom_meta_set_doubles (fields, "camera-matrix", params->camera.m, 9);
  gst_cuda_vision_custom_meta_set_doubles (
      fields, "distortion", params->distortion, CUV_MAX_DISTORTION);
  gst_cuda_vision_custom_meta_set_doubles (fields, "rotation", params->rotation.m, 9);
  gst_cuda_vision_custom_meta_set_doubles (fields, "new-camera-matrix", params->new_camera.m, 9);
}

static GstStructure *
make_structure (const CuvLensParams *params)
{
  GstStructure *fields = gst_structure_new_empty ("lens");

  make_fields (fields, params);
  return fields;
}

static Interned *
make_interned (const CuvLensParams *params)
{
  Interned *self = g_new (Interned, 1);

  self->structure = make_structure (params);
  for (int i = 0; i < N_FIELDS; i++) {
    self->names[i] = gst_structure_nth_field_name (self->structure, i);
    self->values[i] = gst_structure_get_value (self->structure, self->names[i]);
  }
  return self;
}

static guint
hash_params (gconstpointer data)
{
  const CuvLensParams *params = data;
  double sum = params->camera.m[0] + params->new_camera.m[0];

  for (int i = 0; i < 9; i++)
    sum += (i + 1) * params->rotation.m[i];
  return (guint) cuv_float_bits ((float) sum);
}

static gboolean
are_equal (gconstpointer a, gconstpointer b)
{
  return cuv_lens_params_equal (a, b);
}

static const Interned *
find_interned (const CuvLensParams *params)
{
  g_autoptr (GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new (&interned_lock);

  return interned ? g_hash_table_lookup (interned, params) : NULL;
}

void
gst_cuda_vision_lens_fields_intern (const CuvLensParams *params)
{
  g_autoptr (GRWLockWriterLocker) locker = g_rw_lock_writer_locker_new (&interned_lock);

  if (!interned)
    interned = g_hash_table_new (hash_params, are_equal);
  if (g_hash_table_size (interned) < MAX_INTERNED && !g_hash_table_contains (interned, params))
    g_hash_table_insert (interned, g_memdup2 (params, sizeof *params), make_interned (params));
}

/* Takes the pointer that a value of that type holds, and neither copies nor frees it. */
static void
set_static (GstStructure *fields, const char *name, GType type, ...)
{
  g_autofree char *error = NULL;
  GValue value = G_VALUE_INIT;
  va_list pointer;

  va_start (pointer, type);
  G_VALUE_COLLECT_INIT (&value, type, pointer, G_VALUE_NOCOPY_CONTENTS, &error);
  va_end (pointer);
  gst_structure_take_value (fields, name, &value);
}

void
gst_cuda_vision_lens_fields_write (GstStructure *fields, const CuvLensParams *params)
{
  const Interned *kept = find_interned (params);

  if (!kept) {
    make_fields (fields, params);
    return;
  }
  for (int i = 0; i < N_FIELDS; i++)
    set_static (fields, kept->names[i], G_VALUE_TYPE (kept->values[i]),
        g_value_peek_pointer (kept->values[i]));
}

void
gst_cuda_vision_lens_fields_write_nested (
    GstStructure *parent, const char *name, const CuvLensParams *params)
{
  const Interned *kept = find_interned (params);
  GValue value = G_VALUE_INIT;

  g_value_init (&value, GST_TYPE_STRUCTURE);
  if (kept)
    g_value_set_static_boxed (&value, kept->structure);
  else
    g_value_take_boxed (&value, make_structure (params));
  gst_structure_take_value (parent, name, &value);
}

/* Returns -1 if the field is none of the names. */
static int
find_name (const GstStructure *fields, const char *field, const char *const *names, int count)
{
  const char *name = gst_structure_get_string (fields, field);

  while (--count >= 0 && !(name && g_strcmp0 (name, names[count]) == 0))
    continue;
  return count;
}

static gboolean
get_matrix (const GstStructure *fields, const char *name, CuvMatrix *matrix)
{
  return gst_cuda_vision_custom_meta_get_doubles (fields, name, matrix->m, 9)
      && cuv_matrix_check (matrix, NULL);
}

CuvLensParams
gst_cuda_vision_lens_fields_read (const GstStructure *fields)
{
  const int model =
      find_name (fields, "model", cuv_lens_model_names, G_N_ELEMENTS (cuv_lens_model_names));
  const int projection = find_name (
      fields, "projection", cuv_view_projection_names, G_N_ELEMENTS (cuv_view_projection_names));
  CuvLensParams params = { model, .projection = projection };

  if (model > CUV_LENS_NONE && projection >= 0
      && get_matrix (fields, "camera-matrix", &params.camera)
      && gst_cuda_vision_custom_meta_get_doubles (
          fields, "distortion", params.distortion, CUV_MAX_DISTORTION)
      && cuv_lens_check_distortion (model, params.distortion, NULL)
      && get_matrix (fields, "rotation", &params.rotation)
      && get_matrix (fields, "new-camera-matrix", &params.new_camera))
    return params;
  return (CuvLensParams){ CUV_LENS_NONE };
}
