# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[everywhere, files(
  'deshake-stream.c',
  'homography.c',
  'homography-kinds.c',
  'overlay-motion.c',
  'stabilize.c',
  'stabilize-path.c',
  'stabilize-stream.c',
)]]
programs += [[everywhere + ['each-detector', 'emulate-one-detector'], files(
  'homography-reference.c',
)]]
programs += [[on_devices, files(
  'test_deshake.py',
  'test_reference_files.py',
  'test_registration.py',
  'test_registration_attached.py',
)]]
programs += [[on_devices + ['accuracy'], files(
  'test_deshake_cases.py',
  'test_registration_cases.py',
  'test_registration_data.py',
  'test_registration_flow.py',
  'test_registration_lens.py',
  'test_registration_patterns.py',
  'test_registration_peer.py',
  'test_registration_pixels.py',
  'test_registration_spectra.py',
  'test_registration_tracking.py',
  'test_registration_uncertainty.py',
  'test_registration_unrelated.py',
  'test_stabilize_cases.py',
  'test_stabilize_data.py',
)]]
programs += [[on_devices, files('homography-pad.c')]]
