/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps, the slots of a batch, and regions. Python keeps warps as bytes, one after the other. */
#include "gst/python/native/native.h"

static PyObject *
read_warp (PyObject *module, PyObject *args)
{
  GstCudaVisionWarpInfo warp;
  GError *error = NULL;
  GstBuffer *buffer;

  if (!PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;
  return gst_cuda_vision_read_warp (buffer, &warp, &error)
      ? PyBytes_FromStringAndSize ((const char *) &warp, sizeof warp)
      : native_raise (error);
}

static PyObject *
describe_warp (PyObject *module, PyObject *args)
{
  const GstCudaVisionWarpInfo *warp;
  Py_ssize_t size;

  if (!PyArg_ParseTuple (args, "y#", &warp, &size))
    return NULL;
  if (size != sizeof *warp)
    return PyErr_Format (PyExc_ValueError, "A Warp comes from get_warp() or from a Batch");
  return Py_BuildValue ("(y#i(ii)(ii))", warp->matrix, (Py_ssize_t) sizeof warp->matrix,
      warp->has_lens, warp->input_width, warp->input_height, warp->output_width,
      warp->output_height);
}

/* Items in a row that have the same slot are moved in one call. */
static gboolean
move_runs (const GstCudaVisionWarpInfo *warps, gint64 n_warps, GstCudaVisionWarpDirection direction,
    const CuvArray *items, const gint64 *slots)
{
  const gint64 count = items->shape[0], width = items->shape[1];

  for (gint64 first = 0, end = 0; first < count; first = end) {
    const gint64 slot = slots ? slots[first] : 0;

    if (slot < 0 || slot >= n_warps)
      return FALSE;
    while (end < count && (!slots || slots[end] == slot))
      end++;
    (width == 2 ? gst_cuda_vision_warp_points : gst_cuda_vision_warp_boxes) (
        &warps[slot], direction, (double *) items->data + first * width, end - first, NULL);
  }
  return TRUE;
}

static PyObject *
move (PyObject *module, PyObject *args)
{
  const GstCudaVisionWarpInfo *warps;
  GstCudaVisionArray items, slots = { 0 };
  gboolean has_slots;
  Py_ssize_t size;
  int direction;

  if (!native_get_table ()
      || !PyArg_ParseTuple (args, "y#iO&|O&", &warps, &size, &direction, native_to_array, &items,
          native_to_array, &slots))
    return NULL;
  size /= (Py_ssize_t) sizeof *warps;
  WITHOUT_GIL (has_slots = move_runs (
                   warps, size, direction, &items.items, (const gint64 *) slots.items.data));
  return has_slots
      ? Py_NewRef (Py_None)
      : PyErr_Format (PyExc_IndexError, "slots must be less than the batch's count of %zd", size);
}

static PyObject *
read_batch (PyObject *module, PyObject *args)
{
  GstCudaVisionBatchInfo batch;
  GstCudaVisionSlotInfo slot;
  GError *error = NULL;
  GstBuffer *buffer;

  if (!PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;
  if (!gst_cuda_vision_read_batch (buffer, &batch, &error))
    return native_raise (error);

  g_autoptr (PyObject) warps =
      PyBytes_FromStringAndSize (NULL, (Py_ssize_t) (batch.count * sizeof slot.warp));

  for (guint i = 0; warps && i < batch.count; i++) {
    if (!gst_cuda_vision_read_slot (buffer, i, &slot, &error))
      return native_raise (error);
    ((GstCudaVisionWarpInfo *) PyBytes_AsString (warps))[i] = slot.warp;
  }
  return Py_BuildValue ("(ON)", warps, native_wrap (gst_buffer_ref (buffer)));
}

static PyObject *
read_slot (PyObject *module, PyObject *args)
{
  GstCudaVisionSlotInfo slot;
  GError *error = NULL;
  GstBuffer *buffer;
  guint index;

  if (!PyArg_ParseTuple (args, "O&I", native_to_buffer, &buffer, &index))
    return NULL;
  if (!gst_cuda_vision_read_slot (buffer, index, &slot, &error))
    return native_raise (error);
  return Py_BuildValue ("(iLiziN)", slot.pad, (long long) slot.pts, slot.region,
      g_quark_to_string (slot.label), slot.id,
      native_wrap (slot.sample ? gst_sample_ref (slot.sample) : NULL));
}

static PyObject *
read_regions (PyObject *module, PyObject *args)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  GstBuffer *buffer;

  if (!table || !PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer))
    return NULL;

  g_autoptr (GArray) regions = table->read_regions (buffer);
  g_autoptr (PyObject) list = PyList_New (regions->len);

  for (guint i = 0; list && i < regions->len; i++) {
    const GstCudaVisionRegionInfo *r = &g_array_index (regions, GstCudaVisionRegionInfo, i);
    PyObject *region = Py_BuildValue ("((dddd)dziy#)", r->box[0], r->box[1], r->box[2], r->box[3],
        r->angle, g_quark_to_string (r->label), r->id, r->landmarks,
        (Py_ssize_t) (r->n_landmarks * sizeof (double[2])));

    if (!region)
      return NULL;
    PyList_SetItem (list, i, region);
  }
  return g_steal_pointer (&list);
}

static gboolean
remove_if_region (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  const GType api = (*meta)->info->api;

  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE
      || api == g_type_from_name ("GstAnalyticsRelationMetaAPI"))
    *meta = NULL;
  return TRUE;
}

static PyObject *
replace_regions (PyObject *module, PyObject *args)
{
  GError *error = NULL;
  GstBuffer *buffer;
  PyObject *list;

  if (!PyArg_ParseTuple (args, "O&O!", native_to_writable_buffer, &buffer, &PyList_Type, &list))
    return NULL;
  gst_buffer_foreach_meta (buffer, remove_if_region, NULL);
  for (Py_ssize_t i = 0; i < PyList_Size (list); i++) {
    const double *landmarks;
    const char *label;
    Py_ssize_t size;
    double box[4];
    int id;

    if (!PyArg_ParseTuple (PyList_GetItem (list, i), "(dddd)ziy#", &box[0], &box[1], &box[2],
            &box[3], &label, &id, &landmarks, &size))
      return NULL;
    if (!gst_cuda_vision_add_region (
            buffer, box, label, id, landmarks, size / sizeof (double[2]), &error))
      return native_raise_for_arguments (error);
  }
  Py_RETURN_NONE;
}

PyMethodDef native_batch_functions[] = { FUNCTION (read_warp), FUNCTION (describe_warp),
  FUNCTION (move), FUNCTION (read_batch), FUNCTION (read_slot), FUNCTION (read_regions),
  FUNCTION (replace_regions), { NULL } };
