/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one of the plugin's elements without a pipeline, in the calling thread. */
#include "gst/python/native/native.h"

#define CAPSULE_NAME "Element"

/* It is for one thread at a time. */
typedef struct {
  GstElement *element;
  GstBus *bus;
  GstPad *source, *sink; /* on either side of the element; NULL until it has started */
  GstBuffer *output;
} Runner;

static void
stop_and_free (Runner *self)
{
  gst_element_set_state (self->element, GST_STATE_NULL);
  gst_bus_set_flushing (self->bus, TRUE);
  gst_object_unref (self->element);
  gst_object_unref (self->bus);
  gst_clear_object (&self->source);
  gst_clear_object (&self->sink);
  g_free (self);
}

static void
free_runner (PyObject *capsule)
{
  Runner *self = PyCapsule_GetPointer (capsule, CAPSULE_NAME);

  WITHOUT_GIL (stop_and_free (self));
}

static int
to_runner (PyObject *capsule, Runner **self)
{
  return (*self = PyCapsule_GetPointer (capsule, CAPSULE_NAME)) != NULL;
}

static PyObject *
make_element (PyObject *module, PyObject *args)
{
  const char *factory;

  if (!native_get_table () || !PyArg_ParseTuple (args, "s", &factory))
    return NULL;

  GstElement *element = gst_element_factory_make (factory, NULL);

  if (!element)
    return PyErr_Format (PyExc_ValueError, "This build has no %s", factory);

  Runner *self = g_new (Runner, 1);

  *self = (Runner){ gst_object_ref_sink (element), gst_bus_new () };
  gst_element_set_bus (element, self->bus);
  return PyCapsule_New (self, CAPSULE_NAME, free_runner);
}

static PyObject *
list_properties (PyObject *module, PyObject *args)
{
  Runner *self;
  guint count;

  if (!PyArg_ParseTuple (args, "O&", to_runner, &self))
    return NULL;

  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (self->element), &count);
  PyObject *names = PyList_New (count);

  for (guint i = 0; names && i < count; i++)
    PyList_SetItem (names, i, PyUnicode_FromString (specs[i]->name));
  return names;
}

/* Says what values a property takes, where that is short. */
static char *
describe_values (const GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_ENUM (spec)) {
    GString *names = g_string_new ("one of");

    for (const GEnumValue *v = G_PARAM_SPEC_ENUM (spec)->enum_class->values; v->value_nick; v++)
      g_string_append_printf (names, " %s%s", v->value_nick, v[1].value_nick ? "," : "");
    return g_string_free (names, FALSE);
  }
  if (G_IS_PARAM_SPEC_INT (spec)) {
    return g_strdup_printf ("a whole number from %d to %d", G_PARAM_SPEC_INT (spec)->minimum,
        G_PARAM_SPEC_INT (spec)->maximum);
  }
  if (G_IS_PARAM_SPEC_DOUBLE (spec)) {
    return g_strdup_printf ("a number from %g to %g", G_PARAM_SPEC_DOUBLE (spec)->minimum,
        G_PARAM_SPEC_DOUBLE (spec)->maximum);
  }
  return g_strconcat ("a ", g_type_name (spec->value_type), NULL);
}

static PyObject *
set_property (PyObject *module, PyObject *args)
{
  g_auto (GValue) value = G_VALUE_INIT;
  const char *name, *text;
  Runner *self;

  if (!PyArg_ParseTuple (args, "O&sy", to_runner, &self, &name, &text))
    return NULL;

  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (self->element), name);

  g_value_init (&value, spec->value_type);
  if (G_VALUE_HOLDS_STRING (&value)) {
    g_value_set_string (&value, text);
  } else if (!gst_value_deserialize (&value, text) || g_param_value_validate (spec, &value)) {
    g_autofree char *values = describe_values (spec);

    return PyErr_Format (PyExc_ValueError, "%s must be %s, not '%s'", name, values, text);
  }
  g_object_set_property (G_OBJECT (self->element), name, &value);
  Py_RETURN_NONE;
}

static PyObject *
read_options (PyObject *module, PyObject *args)
{
  GError *error = NULL;
  Runner *self;

  if (!PyArg_ParseTuple (args, "O&", to_runner, &self))
    return NULL;

  g_autoptr (GBytes) options = native_get_table ()->read_options (self->element, &error);

  return options ? PyBytes_FromStringAndSize (
             g_bytes_get_data (options, NULL), (Py_ssize_t) g_bytes_get_size (options))
                 : native_raise_for_arguments (error);
}

static PyObject *
set_reference (PyObject *module, PyObject *args)
{
  GstSample *sample;
  Runner *self;

  if (!PyArg_ParseTuple (args, "O&O&", to_runner, &self, native_to_sample, &sample))
    return NULL;
  WITHOUT_GIL (g_signal_emit_by_name (self->element, "set-reference", sample));
  Py_RETURN_NONE;
}

static GstFlowReturn
take_output (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  ((Runner *) gst_pad_get_element_private (pad))->output = buffer;
  return GST_FLOW_OK;
}

static gboolean
answer_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstCaps *filter;

  if (GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_set_accept_caps_result (query, TRUE);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) != GST_QUERY_CAPS)
    return FALSE;
  gst_query_parse_caps (query, &filter);
  gst_query_set_caps_result (query, filter ? filter : GST_CAPS_ANY);
  return TRUE;
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return TRUE;
}

static gboolean
start (Runner *self)
{
  g_autoptr (GstPad) in = gst_element_get_static_pad (self->element, "sink");
  g_autoptr (GstPad) out = gst_element_get_static_pad (self->element, "src");

  self->source = gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC));
  self->sink = gst_object_ref_sink (gst_pad_new ("sink", GST_PAD_SINK));
  gst_pad_set_element_private (self->sink, self);
  gst_pad_set_chain_function (self->sink, take_output);
  gst_pad_set_event_function (self->sink, take_event);
  gst_pad_set_query_function (self->sink, answer_query);
  gst_pad_set_query_function (self->source, answer_query);
  return gst_pad_link (self->source, in) == GST_PAD_LINK_OK
      && gst_pad_link (out, self->sink) == GST_PAD_LINK_OK
      && gst_pad_set_active (self->source, TRUE) && gst_pad_set_active (self->sink, TRUE)
      && gst_element_set_state (self->element, GST_STATE_PAUSED) == GST_STATE_CHANGE_SUCCESS
      && gst_pad_push_event (self->source, gst_event_new_stream_start ("arrays"));
}

/* Each frame is a discontinuity, so that it does not depend on the one before. */
static GstSample *
push_sample (Runner *self, GstSample *sample)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  if ((!self->source && !start (self))
      || !gst_pad_push_event (self->source, gst_event_new_caps (gst_sample_get_caps (sample)))
      || !gst_pad_push_event (self->source, gst_event_new_segment (&segment)))
    return NULL;

  GstBuffer *buffer = gst_buffer_copy (gst_sample_get_buffer (sample));

  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  gst_pad_push (self->source, buffer);

  g_autoptr (GstBuffer) output = g_steal_pointer (&self->output);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->sink);

  return output ? gst_sample_new (output, caps, NULL, NULL) : NULL;
}

/* Raises the element's error, and turns its warnings into Python warnings. If it gave no output,
 * its first message is raised even if that is a warning. */
static gboolean
report_messages (Runner *self, gboolean has_output)
{
  GstMessage *next;

  while ((next = gst_bus_pop_filtered (self->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))) {
    g_autoptr (GstMessage) message = next;
    const gboolean is_error = GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR;
    g_autoptr (GError) cause = NULL;

    (is_error ? gst_message_parse_error : gst_message_parse_warning) (message, &cause, NULL);
    if (is_error || !has_output)
      return native_raise_for_arguments (g_steal_pointer (&cause)) != NULL;
    if (!g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)
        && PyErr_WarnFormat (PyExc_RuntimeWarning, 3, "%s", cause->message) < 0)
      return FALSE;
  }
  return has_output || native_raise_named ("Error", "The element does not take this image");
}

static PyObject *
process (PyObject *module, PyObject *args)
{
  g_autoptr (GstSample) output = NULL;
  GstSample *sample;
  Runner *self;

  if (!PyArg_ParseTuple (args, "O&O&", to_runner, &self, native_to_sample, &sample))
    return NULL;
  WITHOUT_GIL (output = push_sample (self, sample));
  return report_messages (self, output != NULL) ? native_wrap (g_steal_pointer (&output)) : NULL;
}

PyMethodDef native_element_functions[] = { FUNCTION (make_element), FUNCTION (list_properties),
  FUNCTION (set_property), FUNCTION (read_options), FUNCTION (set_reference), FUNCTION (process),
  { NULL } };
