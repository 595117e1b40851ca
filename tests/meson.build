# SPDX-License-Identifier: LGPL-2.1-or-later

gst_check_dep = dependency('gstreamer-check-1.0', version: gst_required,
  required: get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

test_env = {
  'GST_PLUGIN_PATH_1_0': meson.project_build_root() / 'gst',
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
}
test_kwargs = {
  'depends': gstcudavision,
  'timeout': 600,
  'workdir': meson.project_source_root(),
}

# The longest programs start first, so that no core waits for one of them at the end.
test_priorities = {
  'registration-unrelated': 3,
  'faults': 2,
  'registration': 1,
  'registration-cases': 1,
  'registration-tracking': 1,
  'stitch-calibration': 1,
}

subdir('check')
subdir('launch')
if have_cuda
  subdir('emulator')
endif
subdir('kernels')
if have_cuda
  subdir('bench')
endif
subdir('embed')
subdir('release')
