/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and attaches the metas of features, homographies and lenses. */
#include "gst/python/native/native.h"

#define HOMOGRAPHY_META "GstCudaVisionHomographyMeta"
#define LENS_META "GstCudaVisionLensMeta"

/* The arguments of "y#" for an array. */
#define BYTES_OF(array) (const char *) (array), (Py_ssize_t) sizeof (array)

static PyObject *
wrap_again (GstBuffer *buffer)
{
  return native_wrap (buffer ? gst_buffer_ref (buffer) : NULL);
}

static PyObject *
read_numbers (const GstStructure *fields)
{
  PyObject *numbers = PyDict_New ();

  for (int i = 0; numbers && i < gst_structure_n_fields (fields); i++) {
    const char *name = gst_structure_nth_field_name (fields, i);
    const GValue *value = gst_structure_get_value (fields, name);
    g_autoptr (PyObject) number = NULL;

    if (G_VALUE_HOLDS_BOOLEAN (value))
      number = PyBool_FromLong (g_value_get_boolean (value));
    else if (G_VALUE_HOLDS_INT (value))
      number = PyLong_FromLong (g_value_get_int (value));
    else if (G_VALUE_HOLDS_DOUBLE (value))
      number = PyFloat_FromDouble (g_value_get_double (value));
    if (number)
      PyDict_SetItemString (numbers, name, number);
  }
  return numbers;
}

static PyObject *
read_features (PyObject *module, PyObject *args)
{
  GstCudaVisionFeaturesInfo info;
  GError *error = NULL;
  GstBuffer *buffer;

  if (!PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;
  if (!gst_cuda_vision_read_features (buffer, &info, &error))
    return native_raise (error);
  return Py_BuildValue ("(IiIzN(ii){sNsNsN})", info.count, info.truncated, info.descriptor_size,
      info.detector, read_numbers (info.fields), info.height, info.width, "keypoints",
      wrap_again (info.keypoints), "descriptors", wrap_again (info.descriptors), "mask",
      wrap_again (info.mask));
}

static PyObject *
download (PyObject *module, PyObject *args)
{
  GstBuffer *buffer;

  if (!PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;

  const gsize size = gst_buffer_get_size (buffer);
  g_autoptr (PyObject) bytes = PyByteArray_FromStringAndSize (NULL, (Py_ssize_t) size);
  char *data = bytes ? PyByteArray_AsString (bytes) : NULL;
  gsize copied = 0;

  if (!data)
    return NULL;
  if (size > 0)
    WITHOUT_GIL (copied = gst_buffer_extract (buffer, 0, data, size));
  return copied == size
      ? g_steal_pointer (&bytes)
      : native_raise_named ("Error", "The meta could not be read from the device");
}

/* A message's fields go through a buffer, so that one reader serves both. */
static gboolean
find_homography (PyObject *source, GstBuffer *spare, GstCudaVisionHomographyInfo *info)
{
  GstMessage *message = native_unwrap (source, "Message");
  GstBuffer *buffer = spare;
  GError *error = NULL;

  if (message && !gst_message_has_name (message, "cudahomography"))
    native_raise_named (
        "MissingMetaError", "The message is not the element message cudahomography");
  else if (message)
    gst_cuda_vision_attach_meta (
        spare, HOMOGRAPHY_META, gst_message_get_structure (message), &error);
  else
    native_to_buffer (source, &buffer);
  return !PyErr_Occurred ()
      && ((!error && gst_cuda_vision_read_homography (buffer, info, &error))
          || native_raise (error));
}

static PyObject *
read_homography (PyObject *module, PyObject *args)
{
  GstCudaVisionHomographyInfo info = { 0 };
  PyObject *source;

  if (!PyArg_ParseTuple (args, "O", &source) || !native_get_table ())
    return NULL;

  g_autoptr (GstBuffer) spare = gst_buffer_new ();

  if (!find_homography (source, spare, &info))
    return NULL;
  return Py_BuildValue ("(iy#(IIdiidd)ii(ii)KN)", info.valid, BYTES_OF (info.matrix), info.matches,
      info.inliers, info.error, info.reference_width, info.reference_height, info.uncertainty,
      info.coverage, info.cut, info.reference_kind, info.reference_par_n, info.reference_par_d,
      (unsigned long long) info.sequence, wrap_again (info.inlier_flags));
}

static PyObject *
read_lens (PyObject *module, PyObject *args)
{
  GstCudaVisionLensInfo info;
  GError *error = NULL;
  GstBuffer *buffer;

  if (!PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;
  if (!gst_cuda_vision_read_lens (buffer, &info, &error))
    return native_raise (error);
  return Py_BuildValue ("(iy#y#y#y#i)", info.model, BYTES_OF (info.camera_matrix),
      BYTES_OF (info.distortion), BYTES_OF (info.rotation), BYTES_OF (info.new_camera_matrix),
      info.projection);
}

static void
set_doubles (GstStructure *fields, const char *name, const double *numbers, gsize count)
{
  g_auto (GValue) number = G_VALUE_INIT;
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  g_value_init (&number, G_TYPE_DOUBLE);
  for (gsize i = 0; i < count; i++) {
    g_value_set_double (&number, numbers[i]);
    gst_value_array_append_value (&array, &number);
  }
  gst_structure_take_value (fields, name, &array);
}

/* `field` is a kind and a value, as _fields.py makes them. */
static gboolean
set_field (GstStructure *fields, const char *name, PyObject *field)
{
  int kind, number, denominator;
  PyObject *value;
  Py_ssize_t size;
  char *bytes;

  if (!name || !PyArg_ParseTuple (field, "CO", &kind, &value))
    return FALSE;
  if (kind == 'd') {
    gst_structure_set (fields, name, G_TYPE_DOUBLE, PyFloat_AsDouble (value), NULL);
  } else if (kind == 's') {
    gst_structure_set (fields, name, G_TYPE_STRING, PyUnicode_AsUTF8AndSize (value, NULL), NULL);
  } else if (kind == '/') {
    if (PyArg_ParseTuple (value, "ii", &number, &denominator))
      gst_structure_set (fields, name, GST_TYPE_FRACTION, number, denominator, NULL);
  } else if (kind == 'i' || kind == 'u' || kind == '?') {
    const GType type = kind == 'i' ? G_TYPE_INT : G_TYPE_UINT;

    gst_structure_set (
        fields, name, kind == '?' ? G_TYPE_BOOLEAN : type, (int) PyLong_AsLong (value), NULL);
  } else if (PyBytes_AsStringAndSize (value, &bytes, &size) < 0) {
    return FALSE;
  } else if (kind == 'D') {
    set_doubles (fields, name, (const double *) bytes, size / sizeof (double));
  } else {
    g_autoptr (GstBuffer) buffer =
        size > 0 ? gst_buffer_new_memdup (bytes, size) : gst_buffer_new ();

    gst_structure_set (fields, name, GST_TYPE_BUFFER, buffer, NULL);
  }
  return !PyErr_Occurred ();
}

static int
to_fields (PyObject *dict, GstStructure **fields)
{
  PyObject *name, *field;

  if (!native_get_table ())
    return 0;
  *fields = gst_structure_new_empty ("fields");
  for (Py_ssize_t at = 0; PyDict_Next (dict, &at, &name, &field);) {
    if (!set_field (*fields, PyUnicode_AsUTF8AndSize (name, NULL), field))
      return 0;
  }
  return 1;
}

static PyObject *
attach_meta (PyObject *module, PyObject *args)
{
  g_autoptr (GstStructure) fields = NULL;
  GError *error = NULL;
  GstBuffer *buffer;
  const char *name;

  if (!PyArg_ParseTuple (
          args, "O&sO&", native_to_writable_buffer, &buffer, &name, to_fields, &fields))
    return NULL;
  WITHOUT_GIL (gst_cuda_vision_attach_meta (buffer, name, fields, &error));
  return error ? native_raise (error) : Py_NewRef (Py_None);
}

static PyObject *
check_lens (PyObject *module, PyObject *args)
{
  g_autoptr (GstStructure) fields = NULL;
  GError *error = NULL;

  if (!PyArg_ParseTuple (args, "O&", to_fields, &fields))
    return NULL;

  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  return gst_cuda_vision_attach_meta (buffer, LENS_META, fields, &error)
      ? native_wrap_structure (g_steal_pointer (&fields))
      : native_raise_for_arguments (error);
}

PyMethodDef native_meta_functions[] = { FUNCTION (read_features), FUNCTION (download),
  FUNCTION (read_homography), FUNCTION (read_lens), FUNCTION (attach_meta), FUNCTION (check_lens),
  { NULL } };
