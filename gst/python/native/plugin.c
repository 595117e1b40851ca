/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the plugin, and the device that it works on by default. */
#include "gst/python/native/native.h"

/* Any function of the public library loads the plugin, and says why if it cannot. */
static const GstCudaVisionArrayTable *
load_table (GError **error)
{
  if (!gst_init_check (NULL, NULL, error)
      || !gst_cuda_vision_warp_points (
          &(GstCudaVisionWarpInfo){ 0 }, GST_CUDA_VISION_TO_INPUT, NULL, 0, error))
    return NULL;
  return g_type_get_qdata (g_type_from_name (GST_CUDA_VISION_TABLE_TYPE_NAME),
      g_quark_from_string (GST_CUDA_VISION_ARRAY_TABLE_KEY));
}

const GstCudaVisionArrayTable *
native_get_table (void)
{
  static const GstCudaVisionArrayTable *table;
  const GstCudaVisionArrayTable *loaded;
  GError *error = NULL;

  if (table)
    return table;
  WITHOUT_GIL (loaded = load_table (&error));
  return loaded ? table = loaded : native_raise (error);
}

static PyObject *
is_initialized (PyObject *module, PyObject *args)
{
  return PyBool_FromLong (gst_is_initialized ());
}

static PyObject *
find_known_plugin (PyObject *module, PyObject *args)
{
  g_autoptr (GstPlugin) known = gst_registry_find_plugin (gst_registry_get (), "cudavision");

  if (!known || !gst_plugin_get_filename (known))
    Py_RETURN_NONE;
  return Py_BuildValue ("(NN)", PyUnicode_DecodeFSDefault (gst_plugin_get_filename (known)),
      PyBool_FromLong (gst_plugin_is_loaded (known)));
}

static PyObject *
load_plugin (PyObject *module, PyObject *args)
{
  g_autoptr (GstPlugin) known = gst_registry_find_plugin (gst_registry_get (), "cudavision");
  g_autoptr (GstPlugin) loaded = NULL;
  g_autoptr (GError) error = NULL;
  const char *path;

  if (!PyArg_ParseTuple (args, "y", &path))
    return NULL;
  if (known && !gst_plugin_is_loaded (known))
    gst_registry_remove_plugin (gst_registry_get (), known);
  WITHOUT_GIL (loaded = gst_plugin_load_file (path, &error));
  if (!loaded)
    return PyErr_Format (
        PyExc_ImportError, "The cudavision plugin does not load: %s", error->message);
  Py_RETURN_NONE;
}

static PyObject *
find_default_device (PyObject *module, PyObject *args)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  g_autoptr (GError) fallback = NULL;
  GError *error = NULL;
  gint device_id;

  if (!table)
    return NULL;
  WITHOUT_GIL (table->find_default_device (&device_id, &fallback, &error));
  return error ? native_raise (error)
               : Py_BuildValue ("(iz)", device_id, fallback ? fallback->message : NULL);
}

PyMethodDef native_plugin_functions[] = { FUNCTION (is_initialized), FUNCTION (find_known_plugin),
  FUNCTION (load_plugin), FUNCTION (find_default_device), { NULL } };
