/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/presence.h"

#include <glob.h>

#include <gmodule.h>

/* Values of CUresult, since cuda.h may be missing. */
enum { STUB_LIBRARY = 34, NO_DEVICE = 100 };

/* NVIDIA's vendor ID, and the class of display controllers, which includes GPUs without outputs. */
#define PCI_GPU "^pci:v000010DE.*bc03sc"

/* CUDA reads the list up to the first entry that is neither an index nor a UUID, such as -1. */
static gboolean
are_all_hidden (void)
{
  const char *visible = g_getenv ("CUDA_VISIBLE_DEVICES");

  return visible && !g_regex_match_simple ("^\\s*(\\d|GPU-|MIG-)", visible, G_REGEX_RAW, 0);
}

/* Whether a file matches the shell pattern and, unless that is NULL, the regular expression. */
static gboolean
has_file (const char *root, const char *pattern, const char *contents)
{
  g_autofree char *path = g_strconcat (root, pattern, NULL);
  gboolean found = FALSE;
  glob_t files = { 0 };

  glob (path, GLOB_NOSORT, NULL, &files);
  for (gsize i = 0; !found && i < files.gl_pathc; i++) {
    g_autofree char *text = NULL;

    found = !contents
        || (g_file_get_contents (files.gl_pathv[i], &text, NULL, NULL)
            && g_regex_match_simple (contents, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0));
  }
  globfree (&files);
  return found;
}

gboolean
cuv_gpu_is_in_system_files (const char *root)
{
  /* The last two are Jetson's. */
  if (has_file (root, "/dev/nvidia[0-9]*", NULL) || has_file (root, "/dev/nvgpu/igpu*", NULL)
      || has_file (root, "/dev/nvhost-gpu", NULL))
    return TRUE;

  /* The nodes are missing if the kernel module has failed to load, or nothing has created them. A
   * container sees its host's GPUs in these files too, but does not have the kernel's own /dev. */
  return has_file (root, "/proc/self/mounts", "^\\S+ /dev devtmpfs ")
      && (has_file (root, "/proc/driver/nvidia/gpus/*", NULL)
          || has_file (root, "/sys/bus/pci/devices/*/modalias", PCI_GPU));
}

/* Under WSL only the driver knows. Any error but "no device" or the stub's may still mean that
 * there is a GPU. */
static gboolean
is_known_to_driver (void)
{
  GModule *module = g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  int (*init) (unsigned flags);

  if (!module)
    return FALSE;
  g_module_make_resident (module);

  const int result = g_module_symbol (module, "cuInit", (gpointer *) &init) ? init (0) : NO_DEVICE;

  return result != NO_DEVICE && result != STUB_LIBRARY;
}

gboolean
cuv_gpu_is_present (void)
{
  return !are_all_hidden () && (cuv_gpu_is_in_system_files ("") || is_known_to_driver ());
}
