/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's objects as Python's. PyGObject is used only if the program has imported it. */
#include <string.h>

#include "gst/python/native/native.h"

/* The layout of PyGBoxed in pygobject.h. A plain structure's wrapper has the first two fields. */
typedef struct {
  PyObject base;
  gpointer boxed;
  GType type;
  gboolean is_owner;
} Wrapper;

static void
free_mini_object (PyObject *capsule)
{
  gpointer object = PyCapsule_GetPointer (capsule, PyCapsule_GetName (capsule));

  WITHOUT_GIL (gst_mini_object_unref (object));
}

PyObject *
native_wrap (gpointer mini_object)
{
  if (!mini_object)
    Py_RETURN_NONE;
  return PyCapsule_New (
      mini_object, GST_IS_SAMPLE (mini_object) ? "Sample" : "Buffer", free_mini_object);
}

static void
free_structure (PyObject *capsule)
{
  gst_structure_free (PyCapsule_GetPointer (capsule, "Structure"));
}

PyObject *
native_wrap_structure (GstStructure *structure)
{
  return PyCapsule_New (structure, "Structure", free_structure);
}

static Wrapper *
find_wrapper (PyObject *object, const char *class_name)
{
  const char *name =
      g_str_equal (class_name, "Value") ? "gi.repository.GObject" : "gi.repository.Gst";
  PyObject *module = PyDict_GetItemString (PyImport_GetModuleDict (), name);
  g_autoptr (PyObject) type = module ? PyObject_GetAttrString (module, class_name) : NULL;

  PyErr_Clear ();
  return type && PyType_Check (type) && PyObject_TypeCheck (object, (PyTypeObject *) type)
      ? (Wrapper *) object
      : NULL;
}

gpointer
native_unwrap (PyObject *object, const char *class_name)
{
  if (PyCapsule_IsValid (object, class_name))
    return PyCapsule_GetPointer (object, class_name);

  const Wrapper *wrapper = find_wrapper (object, class_name);

  return wrapper ? wrapper->boxed : NULL;
}

static int
refuse_type (PyObject *object, const char *expected)
{
  g_autoptr (PyObject) name = PyObject_GetAttrString ((PyObject *) Py_TYPE (object), "__name__");

  if (name)
    PyErr_Format (PyExc_TypeError, "Expected a %s, not %S", expected, name);
  return 0;
}

int
native_to_sample (PyObject *object, GstSample **sample)
{
  if (!(*sample = native_unwrap (object, "Sample")))
    return refuse_type (object, "Gst.Sample");
  return gst_sample_get_buffer (*sample)
      || native_raise_named ("Error", "The sample has no buffer");
}

static int
get_probed_buffer (GstPadProbeInfo *info, gboolean is_for_writing, GstBuffer **buffer)
{
  if (!(info->type & GST_PAD_PROBE_TYPE_BUFFER) || !info->data) {
    native_raise_named ("Error",
        "The probe was not called for a buffer: add it with Gst.PadProbeType.BUFFER alone");
    return 0;
  }
  *buffer = info->data = is_for_writing ? gst_buffer_make_writable (info->data) : info->data;
  return 1;
}

int
native_to_buffer (PyObject *object, GstBuffer **buffer)
{
  GstSample *sample = native_unwrap (object, "Sample");
  GstPadProbeInfo *info;

  if (sample)
    return (*buffer = gst_sample_get_buffer (sample)) || native_to_sample (object, &sample);
  if ((*buffer = native_unwrap (object, "Buffer")))
    return 1;
  if ((info = native_unwrap (object, "PadProbeInfo")))
    return get_probed_buffer (info, FALSE, buffer);
  return refuse_type (object, "Gst.Sample, Gst.Buffer or Gst.PadProbeInfo");
}

/* An appsink keeps a reference to its samples, so the wrapper is given a sample of its own. That
 * copies no pixels. */
static GstBuffer *
make_sample_writable (PyObject *object, GstSample *sample)
{
  Wrapper *wrapper = find_wrapper (object, "Sample");

  if (wrapper && wrapper->is_owner)
    wrapper->boxed = sample = gst_sample_make_writable (sample);
  if (gst_sample_is_writable (sample) && !gst_buffer_is_writable (gst_sample_get_buffer (sample))) {
    g_autoptr (GstBuffer) copy = gst_buffer_copy (gst_sample_get_buffer (sample));

    gst_sample_set_buffer (sample, copy);
  }
  return gst_sample_get_buffer (sample);
}

int
native_to_writable_buffer (PyObject *object, GstBuffer **buffer)
{
  GstPadProbeInfo *info = native_unwrap (object, "PadProbeInfo");
  GstSample *sample = native_unwrap (object, "Sample");

  if (info)
    return get_probed_buffer (info, TRUE, buffer);
  if (!native_to_buffer (object, buffer))
    return 0;
  if (sample)
    *buffer = make_sample_writable (object, sample);
  return gst_buffer_is_writable (*buffer)
      || native_raise_named ("Error",
          "The buffer is not writable, because something else holds it too. In a pad probe, pass "
          "the probe's info instead. Otherwise attach to buffer.copy_deep(), and send that on");
}

int
native_to_address (PyObject *object, gpointer *address)
{
  *address = PyLong_AsVoidPtr (object);
  return !PyErr_Occurred ();
}
