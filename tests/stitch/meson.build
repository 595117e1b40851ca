# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[everywhere, files('stitch.c', 'stitch-caps.c', 'stitch-live.c')]]
programs += [[on_devices, files('test_stitch_changes.py', 'test_stitch_rig_file.py')]]
programs += [[on_devices, files('test_stitch_orientation.py', 'test_stitch_sampling.py')]]
programs += [[on_devices + ['accuracy'], files('test_stitch_calibration.py')]]
foreach name : ['cases', 'data', 'framing', 'lenses', 'parallax']
  programs += [[on_devices + ['accuracy'], files('test_stitch_@0@.py'.format(name))]]
endforeach
