/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/nvcodec.h"

#include "tests/support/suite.h"

#include <gmodule.h>

const struct Mix nvcodec_mixes[N_MIXES] = { { THEIR_UPLOAD, THEIR_DOWNLOAD },
  { THEIR_UPLOAD, DOWNLOAD }, { UPLOAD, THEIR_DOWNLOAD }, { UPLOAD, DOWNLOAD } };

static gboolean
register_alias (const char *type_name, const char *alias)
{
  GType type = g_type_from_name (type_name);

  return type && gst_element_register (NULL, alias, GST_RANK_NONE, type);
}

void
nvcodec_require (const char *element)
{
  if (!suite_on_gpu ())
    suite_skip ("nvcodec needs the CUDA back end");

  g_autoptr (GstPlugin) plugin = gst_plugin_load_by_name ("nvcodec");
  if (!plugin || !register_alias ("GstCudaUpload", THEIR_UPLOAD)
      || !register_alias ("GstCudaDownload", THEIR_DOWNLOAD))
    suite_skip ("nvcodec's CUDA elements are not available");

  if (element && !gst_registry_check_feature_version (gst_registry_get (), element, 1, 0, 0))
    suite_skip (g_strdup_printf ("nvcodec has no %s here", element));
  g_print ("nvcodec %s\n", gst_plugin_get_version (plugin));
}

gpointer
nvcodec_find_function (const char *name)
{
  GModule *module = g_module_open ("libgstcuda-1.0.so.0", G_MODULE_BIND_LAZY);
  gpointer function = NULL;

  fail_unless (module && g_module_symbol (module, name, &function), "libgstcuda has no %s", name);
  g_module_close (module);
  return function;
}

GstContext *
nvcodec_new_context (GstObject **object)
{
  GstObject *(*context_new) (guint) = nvcodec_find_function ("gst_cuda_context_new");
  GstContext *(*wrap) (GstObject *) = nvcodec_find_function ("gst_context_new_cuda_context");
  g_autoptr (GstObject) own = context_new (0);

  if (object)
    *object = own;
  return wrap (own);
}

void
nvcodec_assert_input (Rig *rig, const char *element)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, element), "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autofree char *text = gst_caps_to_string (caps);

  fail_unless (
      strstr (text, "(memory:CUDAMemory)"), "%s: %s gets %s", rig->description, element, text);
}

void
nvcodec_give_out_surfaces (Rig *rig, const char *decoder)
{
  if (g_object_class_find_property (
          G_OBJECT_GET_CLASS (rig_element (rig, decoder)), "num-output-surfaces"))
    rig_set (rig, decoder, "num-output-surfaces", "2");
}
