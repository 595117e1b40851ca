/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's functions on arrays. Each releases the GIL, and takes it back only to borrow memory.
 */
#include "gst/python/native/native.h"

typedef struct {
  GstCudaVisionPlace place;
  const GstCudaVisionArrayTable *table;
  PyObject *object; /* a Place of _places.py */
  PyObject *loans;  /* a list, or NULL */
  GError *error;
} Call;

static void
clear_call (Call *call)
{
  Py_XDECREF (call->loans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Call, clear_call)

static gboolean
borrow (Call *call, gsize size, GstCudaVisionArray *memory)
{
  g_autoptr (PyObject) loan = PyObject_CallMethod (call->object, "lend", "n", (Py_ssize_t) size);

  if (loan && !call->loans)
    call->loans = PyList_New (0);
  return loan && call->loans && PyList_Append (call->loans, loan) == 0
      && native_to_array (loan, memory);
}

static gboolean
lend (gpointer call, gsize size, GstCudaVisionArray *memory)
{
  const PyGILState_STATE state = PyGILState_Ensure ();
  const gboolean ok = borrow (call, size, memory);

  PyGILState_Release (state);
  return ok;
}

static int
to_call (PyObject *object, Call *call)
{
  g_autoptr (PyObject) address = PyObject_GetAttrString (object, "address");

  *call = (Call){ { .lend = lend, .lender = call }, native_get_table (), object };
  return address && call->table
      && PyArg_ParseTuple (
          address, "iO&", &call->place.device_id, native_to_address, &call->place.stream);
}

/* Takes `result`. */
static PyObject *
finish_call (Call *call, PyObject *result)
{
  if (!call->error)
    return result;
  Py_XDECREF (result);
  return native_raise_for_arguments (call->error);
}

static int
to_picture (PyObject *object, GstCudaVisionPicture *picture)
{
  PyObject *source, *lens;

  *picture = (GstCudaVisionPicture){ 0 };
  if (!PyArg_ParseTuple (object, "OppO", &source, &picture->is_planar, &picture->is_bgr, &lens))
    return 0;
  picture->lens = lens == Py_None ? NULL : native_unwrap (lens, "Structure");
  return PyObject_TypeCheck (source, native_array_type)
      ? native_to_array (source, &picture->array)
      : native_to_sample (source, &picture->sample);
}

static int
to_bytes (PyObject *object, gconstpointer *bytes)
{
  *bytes = object == Py_None ? NULL : PyBytes_AsString (object);
  return !PyErr_Occurred ();
}

static int
to_geometry (PyObject *object, GstCudaVisionGeometry *geometry)
{
  return PyArg_ParseTuple (
      object, "O&zz", to_bytes, &geometry->matrix, &geometry->src_quad, &geometry->dst_quad);
}

static PyObject *
new_warps (Py_ssize_t count, GstCudaVisionWarpInfo **warps)
{
  PyObject *bytes = PyBytes_FromStringAndSize (NULL, count * (Py_ssize_t) sizeof **warps);

  *warps = bytes ? (GstCudaVisionWarpInfo *) PyBytes_AsString (bytes) : NULL;
  return bytes;
}

static PyObject *
copy (PyObject *module, PyObject *args)
{
  g_auto (Call) call = { 0 };
  GstCudaVisionPicture dst, src;
  gboolean to_levels = FALSE;

  if (!PyArg_ParseTuple (
          args, "O&O&O&|p", to_call, &call, to_picture, &dst, to_picture, &src, &to_levels))
    return NULL;
  WITHOUT_GIL ((to_levels ? call.table->reduce_to_levels : call.table->copy) (
      &call.place, &dst, &src, &call.error));
  return finish_call (&call, Py_NewRef (Py_None));
}

static PyObject *
warp (PyObject *module, PyObject *args)
{
  g_auto (Call) call = { 0 };
  const GstCudaVisionOptions *options;
  GstCudaVisionGeometry geometry;
  GstCudaVisionPicture dst, src;

  if (!PyArg_ParseTuple (args, "O&O&O&O&O&", to_call, &call, to_bytes, &options, to_geometry,
          &geometry, to_picture, &dst, to_picture, &src))
    return NULL;
  WITHOUT_GIL (call.table->warp (&call.place, options, &geometry, &dst, &src, &call.error));
  return finish_call (&call, Py_NewRef (Py_None));
}

static PyObject *
to_tensor (PyObject *module, PyObject *args)
{
  g_auto (Call) call = { 0 };
  const GstCudaVisionOptions *options;
  GstCudaVisionGeometry geometry;
  GstCudaVisionWarpInfo *warps;
  GstCudaVisionArray tensor;
  PyObject *list;

  if (!PyArg_ParseTuple (args, "O&O&O&O&O", to_call, &call, to_bytes, &options, to_geometry,
          &geometry, native_to_array, &tensor, &list))
    return NULL;

  const Py_ssize_t count = tensor.items.shape[0];
  g_autofree GstCudaVisionPicture *pictures = g_new (GstCudaVisionPicture, count);

  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *picture = PyList_GetItem (list, i);

    if (!picture || !to_picture (picture, &pictures[i]))
      return NULL;
  }

  PyObject *result = new_warps (count, &warps);

  if (result) {
    WITHOUT_GIL (call.table->to_tensor (
        &call.place, options, &geometry, &tensor, pictures, warps, &call.error));
  }
  return finish_call (&call, result);
}

static PyObject *
crop (PyObject *module, PyObject *args)
{
  g_auto (Call) call = { 0 };
  g_autoptr (GBytes) cropping = NULL;
  const GstCudaVisionOptions *options;
  GstCudaVisionPicture picture;
  GstCudaVisionWarpInfo *warps;
  GstCudaVisionArray tensor;
  GstCudaVisionCrops crops;

  if (!PyArg_ParseTuple (args, "O&O&(iO&O&dO&)O&O&", to_call, &call, to_bytes, &options,
          &crops.kind, native_to_array, &crops.points, to_bytes, &crops.template_points,
          &crops.margin, native_to_array, &crops.records, native_to_array, &tensor, to_picture,
          &picture))
    return NULL;

  g_autoptr (PyObject) result = new_warps (tensor.items.shape[0], &warps);

  if (!result)
    return NULL;
  WITHOUT_GIL (call.table->crop (
      &call.place, options, &crops, &tensor, &picture, warps, &cropping, &call.error));
  if (!cropping)
    return finish_call (&call, Py_BuildValue ("(Oy)", result, ""));
  return finish_call (&call,
      Py_BuildValue ("(yy#)", "", g_bytes_get_data (cropping, NULL),
          (Py_ssize_t) g_bytes_get_size (cropping)));
}

static PyObject *
describe_crops (PyObject *module, PyObject *args)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  GstCudaVisionWarpInfo *warps;
  GstCudaVisionArray records;
  gconstpointer cropping;

  if (!table || !PyArg_ParseTuple (args, "O&O&", to_bytes, &cropping, native_to_array, &records))
    return NULL;

  PyObject *result = new_warps (records.items.shape[0], &warps);

  if (result)
    table->describe_crops (cropping, records.items.data, records.items.shape[0], warps);
  return result;
}

static PyObject *
match (PyObject *module, PyObject *args)
{
  g_auto (Call) call = { 0 };
  const GstCudaVisionKeypoint *keypoints[2];
  GstCudaVisionArray descriptors[2], matches;
  double ratio;

  if (!PyArg_ParseTuple (args, "O&(O&O&)(O&O&)dO&", to_call, &call, to_bytes, &keypoints[0],
          native_to_array, &descriptors[0], to_bytes, &keypoints[1], native_to_array,
          &descriptors[1], &ratio, native_to_array, &matches))
    return NULL;
  WITHOUT_GIL (call.table->match (
      &call.place, keypoints, descriptors, ratio, (gint32 *) matches.items.data, &call.error));
  return finish_call (&call, Py_NewRef (Py_None));
}

PyMethodDef native_call_functions[] = { FUNCTION (copy), FUNCTION (warp), FUNCTION (to_tensor),
  FUNCTION (crop), FUNCTION (describe_crops), FUNCTION (match), { NULL } };
