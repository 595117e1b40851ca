# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[everywhere, files(
  'test_plain_environment.py',
  'test_array_arguments.py',
  'test_array_features.py',
  'test_array_streams.py',
  'test_array_warps.py',
  'test_python.py',
  'test_python_copies.py',
  'test_python_metas.py',
  'test_tensors.py',
  'test_warp_tensor_python.py',
)]]
programs += [[['cuda'], files('test_torch_capture.py')]]
programs += [[everywhere + ['emulated-nvcodec'], files('test_array_frames.py')]]
