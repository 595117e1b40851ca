/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns GErrors into exceptions. */
#include "gst/python/native/native.h"

gpointer
native_raise_named (const char *name, const char *message)
{
  g_autoptr (PyObject) errors = PyImport_ImportModule ("gstcudavision._errors");
  g_autoptr (PyObject) type = errors ? PyObject_GetAttrString (errors, name) : NULL;

  return type ? PyErr_Format (type, "%s", message) : NULL;
}

gpointer
native_raise (GError *error)
{
  const int code = error->domain == GST_CUDA_VISION_ERROR ? error->code : -1;
  const char *name = code == GST_CUDA_VISION_ERROR_NOT_ON_DEVICE ? "NotOnDeviceError" : "Error";

  /* A pending Python exception, such as one from Place.lend(), is the real cause, so it stays. */
  if (!PyErr_Occurred ())
    native_raise_named (
        code == GST_CUDA_VISION_ERROR_NO_META ? "MissingMetaError" : name, error->message);
  g_error_free (error);
  return NULL;
}

gpointer
native_raise_for_arguments (GError *error)
{
  if (!PyErr_Occurred ()
      && (g_error_matches (error, GST_CUDA_VISION_ERROR, GST_CUDA_VISION_ERROR_INVALID)
          || g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS)))
    PyErr_Format (PyExc_ValueError, "%s", error->message);
  return native_raise (error);
}
