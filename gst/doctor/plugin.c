/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which cudavision plugin GStreamer finds and how it was built, or why there is none. */
#include "config.h"

#include "gst/doctor/doctor.h"

#define PLUGIN_FILE "libgstcudavision.so"

static gboolean
load (const char *file)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstPlugin) plugin = gst_plugin_load_file (file, &error);

  if (!plugin)
    doctor_print_problem ("The plugin does not load: %s", error->message);
  return plugin != NULL;
}

static void
explain_absence (void)
{
  const gboolean is_installed = g_file_test (PLUGIN_DIR "/" PLUGIN_FILE, G_FILE_TEST_EXISTS);

  doctor_print ("Plugin", "not found");
  doctor_print_problem ("GStreamer does not find the plugin: add %s to GST_PLUGIN_PATH%s",
      is_installed ? PLUGIN_DIR : "the folder of " PLUGIN_FILE,
      g_getenv ("GST_PLUGIN_PATH_1_0") ? "_1_0" : "");
}

/* Prints which plugin provides the element, since nvcodec registers the same names. */
static void
describe_provider (const char *element)
{
  g_autoptr (GstPluginFeature) feature = gst_registry_lookup_feature (gst_registry_get (), element);

  if (feature)
    doctor_print (element, "from %s", gst_plugin_feature_get_plugin_name (feature));
  else
    doctor_print (element, "missing");
}

gboolean
doctor_check_plugin (void)
{
  g_autoptr (GstPlugin) entry = gst_registry_lookup (gst_registry_get (), PLUGIN_FILE);

  if (!entry) {
    explain_absence ();
    return FALSE;
  }

  g_autofree char *file = g_strdup (gst_plugin_get_filename (entry));
  const GstStructure *build = gst_plugin_get_cache_data (entry);

  /* GStreamer's registry keeps no reason, so the file is loaded once more to get it. */
  if (GST_OBJECT_FLAG_IS_SET (entry, GST_PLUGIN_FLAG_BLACKLISTED)) {
    doctor_print ("Plugin", "blacklisted, %s", file);
    gst_registry_remove_plugin (gst_registry_get (), entry);
    if (load (file)) {
      doctor_print_problem (
          "The plugin loads now, but GStreamer remembers that it once did not. "
          "Delete its registry, by default ~/.cache/gstreamer-1.0/registry.*.bin");
    }
    return FALSE;
  }
  doctor_print ("Plugin", "%s, %s", gst_plugin_get_version (entry), file);
  if (!g_str_equal (gst_plugin_get_version (entry), VERSION)) {
    doctor_print_problem ("The plugin has version %s, but the doctor has version %s. Install both "
                          "from the same release, or remove %s",
        gst_plugin_get_version (entry), VERSION, file);
    return FALSE;
  }
  if (build)
    doctor_print ("Built for", "%s", gst_structure_get_string (build, "targets"));
  /* This comes first, because the plugin takes these names over when it loads. */
  describe_provider ("cudaupload");
  describe_provider ("cudadownload");
  return load (file);
}
