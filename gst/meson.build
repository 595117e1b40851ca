# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources = files('plugin.c')
subdir('api')
subdir('arrays')
subdir('common')
subdir('core')
subdir('detect')
subdir('elements')
subdir('memory')
subdir('meta')

plugin_deps = [cuv_dep, gst_dep, gst_base_dep, gst_video_dep, gst_analytics_dep, gmodule_dep, m_dep,
  image_deps]
gstcudavision = shared_library('gstcudavision', plugin_sources,
  dependencies: plugin_deps,
  include_directories: root_inc,
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir)

# GStreamer tries every library under build/gst as a plugin. So the C library and the Python
# extension are only listed here, and the top meson.build declares them.
api_sources = files('cudavision/library.c')
api_headers = files('cudavision/cudavision.h')
python_native_sources = files(
  'python/native/array.c',
  'python/native/batch.c',
  'python/native/boxed.c',
  'python/native/calls.c',
  'python/native/dlpack.c',
  'python/native/element.c',
  'python/native/errors.c',
  'python/native/frames.c',
  'python/native/metas.c',
  'python/native/module.c',
  'python/native/plugin.c',
)
python_commands = files('python/_gstcudavision_commands.py')
python_sources = files(
  'python/__init__.py',
  'python/_array.py',
  'python/_batch.py',
  'python/_crop.py',
  'python/_elements.py',
  'python/_errors.py',
  'python/_features.py',
  'python/_fields.py',
  'python/_frames.py',
  'python/_gi.py',
  'python/_homography.py',
  'python/_images.py',
  'python/_lens.py',
  'python/_native.pyi',
  'python/_options.py',
  'python/_output.py',
  'python/_pictures.py',
  'python/_places.py',
  'python/_plugin.py',
  'python/_regions.py',
  'python/_register.py',
  'python/_tensor.py',
  'python/_warp.py',
  'python/py.typed',
)
