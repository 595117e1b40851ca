/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the extension gstcudavision._native share. _native.pyi describes its functions
 * for Python, which checks their arguments for the user.
 *
 * A function that fails returns NULL or 0, with Python's exception set. */
#pragma once

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "gst/cudavision/arrays.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

/* Runs the statements while other threads run Python. */
#define WITHOUT_GIL(...)                         \
  G_STMT_START                                   \
  {                                              \
    PyThreadState *state = PyEval_SaveThread (); \
    __VA_ARGS__;                                 \
    PyEval_RestoreThread (state);                \
  }                                              \
  G_STMT_END

#define FUNCTION(name)        \
  {                           \
#name, name, METH_VARARGS \
  }

extern PyMethodDef native_array_functions[], native_batch_functions[], native_call_functions[],
    native_element_functions[], native_frame_functions[], native_meta_functions[];

/* plugin.c */

extern PyMethodDef native_plugin_functions[];

/* Initialises GStreamer and loads the plugin, if need be. */
const GstCudaVisionArrayTable *native_get_table (void);

/* errors.c. All return NULL. */

/* `name` is that of a class in _errors.py. */
gpointer native_raise_named (const char *name, const char *message);
/* Both free the error. The second is for arguments, and makes INVALID a ValueError. */
gpointer native_raise (GError *error);
gpointer native_raise_for_arguments (GError *error);

/* boxed.c. GStreamer's objects come as PyGObject's wrappers, or as capsules of our own. */

/* Takes the reference. NULL gives None. */
PyObject *native_wrap (gpointer mini_object);
PyObject *native_wrap_structure (GstStructure *structure);

/* Returns what an instance of that class of Gst points to, or NULL without an exception. */
gpointer native_unwrap (PyObject *object, const char *class_name);

/* Converters for PyArg_ParseTuple(). They give no new reference. A buffer may come as itself, in a
 * sample or in a probe's info. */
int native_to_sample (PyObject *object, GstSample **sample);
int native_to_buffer (PyObject *object, GstBuffer **buffer);
int native_to_writable_buffer (PyObject *object, GstBuffer **buffer);
int native_to_address (PyObject *object, gpointer *address);

/* array.c */

/* A hold keeps an array's memory alive. A consumer such as PyTorch may drop a tensor in any thread,
 * without the GIL, and even after the interpreter has ended. So a hold is no Python object, and its
 * reference count is atomic. */
typedef struct {
  GstCudaVisionView *view; /* of our own memory, and its buffer */
  GstBuffer *buffer;

  gpointer foreign; /* of another library's memory */
  GDestroyNotify free_foreign;
  gpointer stream; /* on which the foreign memory is written, or NULL */

  gboolean is_writable;
  gboolean is_copy; /* of a frame in nvcodec's memory */
} NativeHold;

void native_hold_unref (gpointer hold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (NativeHold, native_hold_unref)

/* Takes the view, which may be NULL after an error. */
NativeHold *native_hold_new (GstCudaVisionView *view, GstBuffer *buffer, GError *error);

typedef struct {
  PyObject base;
  GstCudaVisionArray array;
  NativeHold *hold; /* NULL for NumPy's memory, which `owner` keeps */
  PyObject *owner;
} NativeArray;

extern PyTypeObject *native_array_type;
extern PyType_Spec native_array_spec;

PyObject *native_array_new (NativeHold *hold, gint device_id, const CuvArray *items);

/* A converter. For foreign memory the caller does the ordering. */
int native_to_array (PyObject *object, GstCudaVisionArray *array);

/* dlpack.c */

PyObject *native_export_dlpack (const NativeArray *array, gboolean is_versioned);
/* Takes the capsule's tensor. `stream` is as in NativeHold. */
PyObject *native_import_dlpack (PyObject *capsule, gpointer stream);
