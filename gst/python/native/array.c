/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The type Array: the description of an array, and a reference to its memory. */
#include <string.h>

#include "gst/python/native/native.h"

PyTypeObject *native_array_type;

static const char *const type_names[CUV_N_ITEM_TYPES] = { "uint8", "uint16", "float16", "float32",
  "float64", "int32", "int64", "uint32" };

/* The view is ended on all streams. The stream that a consumer named may have been destroyed by
 * now, or be another thread's default stream, and the tensor may have been used on others too. */
static void
clear_hold (gpointer data)
{
  NativeHold *hold = data;

  if (hold->view) {
    gst_cuda_vision_view_end (hold->view, GST_CUDA_VISION_ALL_STREAMS, NULL);
    gst_cuda_vision_view_free (hold->view);
  } else if (hold->free_foreign) {
    hold->free_foreign (hold->foreign);
  }
}

void
native_hold_unref (gpointer hold)
{
  g_atomic_rc_box_release_full (hold, clear_hold);
}

NativeHold *
native_hold_new (GstCudaVisionView *view, GstBuffer *buffer, GError *error)
{
  if (error)
    return native_raise (error);

  NativeHold *hold = g_atomic_rc_box_new0 (NativeHold);

  hold->view = view;
  hold->buffer = buffer;
  return hold;
}

PyObject *
native_array_new (NativeHold *hold, gint device_id, const CuvArray *items)
{
  NativeArray *self = (NativeArray *) PyType_GenericAlloc (native_array_type, 0);

  if (self) {
    self->array = (GstCudaVisionArray){ *items, device_id, hold ? hold->buffer : NULL };
    self->hold = hold ? g_atomic_rc_box_acquire (hold) : NULL;
  }
  return (PyObject *) self;
}

static void
array_free (NativeArray *self)
{
  if (self->hold && self->hold->view)
    WITHOUT_GIL (native_hold_unref (self->hold));
  else if (self->hold)
    native_hold_unref (self->hold);
  Py_XDECREF (self->owner);
  PyObject_Free (self);
  Py_DECREF (native_array_type);
}

int
native_to_array (PyObject *object, GstCudaVisionArray *array)
{
  if (!PyObject_TypeCheck (object, native_array_type))
    return PyErr_BadArgument ();
  *array = ((NativeArray *) object)->array;
  return 1;
}

static gboolean
read_tuple (PyObject *tuple, int count, int64_t *values)
{
  for (int i = 0; i < count && !PyErr_Occurred (); i++)
    values[i] = PyLong_AsLongLong (PyTuple_GetItem (tuple, i));
  return !PyErr_Occurred ();
}

/* Parses a number of bytes, the type, the shape and the strides, which are None if it is packed. */
static gboolean
parse_layout (PyObject *layout, CuvArray *items)
{
  PyObject *shape, *strides = Py_None;
  const char *type;

  if (!PyArg_ParseTuple (layout, "O&sO!|O", native_to_address, &items->data, &type, &PyTuple_Type,
          &shape, &strides))
    return FALSE;
  for (items->type = 0;
       items->type < CUV_N_ITEM_TYPES && !g_str_equal (type, type_names[items->type]);)
    items->type++;
  items->n_axes = (int) PyTuple_Size (shape);
  if (items->type == CUV_N_ITEM_TYPES || items->n_axes > CUV_MAX_AXES)
    return PyErr_BadArgument ();
  if (!read_tuple (shape, items->n_axes, items->shape))
    return FALSE;
  cuv_array_pack (items, 0, 1);
  return strides == Py_None || read_tuple (strides, items->n_axes, items->strides);
}

static PyObject *
view (PyObject *object, PyObject *args)
{
  const NativeArray *self = (NativeArray *) object;
  CuvArray items = { 0 };

  if (!parse_layout (args, &items))
    return NULL;
  items.data = self->array.items.data + (gintptr) items.data;

  NativeArray *part = (NativeArray *) native_array_new (self->hold, self->array.device_id, &items);

  if (part)
    part->owner = Py_XNewRef (self->owner);
  return (PyObject *) part;
}

static PyObject *
order (PyObject *object, PyObject *args)
{
  const NativeArray *self = (NativeArray *) object;
  const NativeHold *hold = self->hold;
  const GstCudaVisionArrayTable *table = native_get_table ();
  GError *error = NULL;
  gpointer stream;

  if (!table || !PyArg_ParseTuple (args, "O&", native_to_address, &stream))
    return NULL;
  if (hold && hold->view) {
    WITHOUT_GIL (gst_cuda_vision_view_begin (hold->view, stream, &error));
  } else if (hold && hold->stream && hold->stream != stream) {
    WITHOUT_GIL (table->hand_over (self->array.device_id, hold->stream, stream, &error));
  }
  return error ? native_raise (error) : Py_NewRef (Py_None);
}

static PyObject *
to_dlpack (PyObject *object, PyObject *args)
{
  int is_versioned;

  return PyArg_ParseTuple (args, "p", &is_versioned)
      ? native_export_dlpack ((NativeArray *) object, is_versioned)
      : NULL;
}

static PyObject *
make_tuple (const int64_t *values, int count)
{
  PyObject *tuple = PyTuple_New (count);

  for (int i = 0; tuple && i < count; i++)
    PyTuple_SetItem (tuple, i, PyLong_FromLongLong (values[i]));
  return tuple;
}

typedef enum { POINTER, SHAPE, STRIDES, DTYPE, DEVICE_ID, IS_WRITABLE } Attribute;

static PyObject *
get_attribute (PyObject *object, gpointer which)
{
  const NativeArray *self = (NativeArray *) object;
  const CuvArray *items = &self->array.items;

  switch (GPOINTER_TO_INT (which)) {
    case POINTER:
      return PyLong_FromVoidPtr (items->data);
    case SHAPE:
      return make_tuple (items->shape, items->n_axes);
    case STRIDES:
      return make_tuple (items->strides, items->n_axes);
    case DTYPE:
      return PyUnicode_FromString (type_names[items->type]);
    case DEVICE_ID:
      return PyLong_FromLong (self->array.device_id);
    default:
      return PyBool_FromLong (!self->hold || self->hold->is_writable);
  }
}

#define ATTRIBUTE(name, which)                              \
  {                                                         \
    name, get_attribute, .closure = GINT_TO_POINTER (which) \
  }

static PyGetSetDef attributes[] = { ATTRIBUTE ("pointer", POINTER), ATTRIBUTE ("shape", SHAPE),
  ATTRIBUTE ("strides", STRIDES), ATTRIBUTE ("dtype", DTYPE), ATTRIBUTE ("device_id", DEVICE_ID),
  ATTRIBUTE ("is_writable", IS_WRITABLE), { NULL } };
static PyMethodDef methods[] = { FUNCTION (view), FUNCTION (order), FUNCTION (to_dlpack),
  { NULL } };
static PyType_Slot slots[] = { { Py_tp_dealloc, array_free }, { Py_tp_getset, attributes },
  { Py_tp_methods, methods }, { 0 } };

PyType_Spec native_array_spec = { "gstcudavision._native.Array", sizeof (NativeArray), 0,
  Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots };

static PyObject *
from_host (PyObject *module, PyObject *args)
{
  PyObject *owner, *layout;
  CuvArray items = { 0 };

  if (!PyArg_ParseTuple (args, "OO!", &owner, &PyTuple_Type, &layout)
      || !parse_layout (layout, &items))
    return NULL;

  NativeArray *self = (NativeArray *) native_array_new (NULL, GST_CUDA_VISION_DEVICE_CPU, &items);

  if (self)
    self->owner = Py_NewRef (owner);
  return (PyObject *) self;
}

static PyObject *
from_dlpack (PyObject *module, PyObject *args)
{
  PyObject *capsule;
  gpointer stream = NULL;

  return PyArg_ParseTuple (args, "O|O&", &capsule, native_to_address, &stream)
      ? native_import_dlpack (capsule, stream)
      : NULL;
}

static PyObject *
view_buffer (GstBuffer *buffer, gboolean is_writable)
{
  GstCudaVisionView *bytes;
  GError *error = NULL;

  WITHOUT_GIL (bytes = gst_cuda_vision_view_new (buffer, NULL, GST_MAP_READ, &error));

  g_autoptr (NativeHold) hold = native_hold_new (bytes, buffer, error);

  if (!hold)
    return NULL;
  hold->is_writable = is_writable;
  return native_array_new (hold, bytes->device_id,
      &(CuvArray){ bytes->data[0], CUV_UINT8, 1, { (int64_t) bytes->row_bytes[0] }, { 1 } });
}

static PyObject *
from_buffer (PyObject *module, PyObject *args)
{
  GstBuffer *buffer;

  return PyArg_ParseTuple (args, "O&", native_to_buffer, &buffer) ? view_buffer (buffer, FALSE)
                                                                  : NULL;
}

static PyObject *
allocate (PyObject *module, PyObject *args)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  g_autoptr (GstBuffer) buffer = NULL;
  GError *error = NULL;
  Py_ssize_t size;
  int device_id;

  if (!table || !PyArg_ParseTuple (args, "in", &device_id, &size))
    return NULL;
  WITHOUT_GIL (buffer = table->allocate (device_id, size, &error));
  return buffer ? view_buffer (buffer, TRUE) : native_raise (error);
}

PyMethodDef native_array_functions[] = { FUNCTION (from_host), FUNCTION (from_dlpack),
  FUNCTION (from_buffer), FUNCTION (allocate), { NULL } };
