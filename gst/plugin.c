/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's entry point. */
#include "config.h"

#include "gst/api/api.h"
#include "gst/arrays/arrays.h"
#include "gst/common/debug.h"
#include "gst/elements/elements.h"
#include "gst/meta/register.h"

#ifndef HAVE_CUDA
#define CUDA_TARGETS "the CPU alone"
#endif

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_debug, "cudavision", 0, "The device, memory and copies");
  gst_cuda_vision_register_metas ();
  gst_cuda_vision_api_register ();
  gst_cuda_vision_arrays_register ();

  /* For cudavision-doctor. The registry keeps this, so it is known without loading the plugin. */
  gst_plugin_set_cache_data (
      plugin, gst_structure_new ("build", "targets", G_TYPE_STRING, CUDA_TARGETS, NULL));

  ok &= GST_ELEMENT_REGISTER (cudabatchtensor, plugin);
  ok &= GST_ELEMENT_REGISTER (cudacroptensor, plugin);
  ok &= GST_ELEMENT_REGISTER (cudadeshake, plugin);
  ok &= GST_ELEMENT_REGISTER (cudahomography, plugin);
  ok &= GST_ELEMENT_REGISTER (cudalens, plugin);
  ok &= GST_ELEMENT_REGISTER (cudaredact, plugin);
  ok &= GST_ELEMENT_REGISTER (cudastabilize, plugin);
  ok &= GST_ELEMENT_REGISTER (cudastitch, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisiondownload, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisionlog, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisionoverlay, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisionupload, plugin);
  ok &= GST_ELEMENT_REGISTER (cudawarpperspective, plugin);
  ok &= GST_ELEMENT_REGISTER (cudawarptensor, plugin);
  ok &= GST_ELEMENT_REGISTER (cudasift, plugin);
#ifdef HAVE_SURF
  ok &= GST_ELEMENT_REGISTER (cudasurf, plugin);
#endif
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudavision,
    "Perspective warp, SIFT and SURF features, registration and stitching on NVIDIA GPUs",
    plugin_init, VERSION, "LGPL", PACKAGE_NAME, PACKAGE_ORIGIN)
