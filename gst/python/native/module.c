/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The extension's entry point. */
#include "gst/python/native/native.h"

PyMODINIT_FUNC PyInit__native (void); /* NOLINT(bugprone-reserved-identifier) */

PyMODINIT_FUNC
PyInit__native (void)
{
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "gstcudavision._native", .m_size = -1 };
  PyMethodDef *const parts[] = { native_array_functions, native_batch_functions,
    native_call_functions, native_element_functions, native_frame_functions, native_meta_functions,
    native_plugin_functions };
  g_autoptr (PyObject) module = PyModule_Create (&definition);

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++) {
    if (!module || PyModule_AddFunctions (module, parts[i]) < 0)
      return NULL;
  }
  native_array_type = (PyTypeObject *) PyType_FromSpec (&native_array_spec);
  if (!native_array_type || PyModule_AddType (module, native_array_type) < 0
      || PyModule_AddStringConstant (module, "VERSION", VERSION) < 0
      || PyModule_AddIntConstant (module, "CROP_RECORD_BYTES", GST_CUDA_VISION_CROP_RECORD_BYTES)
          < 0
      || PyModule_AddIntConstant (module, "WARP_BYTES", sizeof (GstCudaVisionWarpInfo)) < 0)
    return NULL;
  return g_steal_pointer (&module);
}
