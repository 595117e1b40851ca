# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources = files('plugin.c')
subdir('api')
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

# GStreamer tries every library under build/gst as a plugin. So the C library and the Python glue
# are only listed here, and the top meson.build declares them.
api_sources = files('cudavision/library.c')
api_headers = files('cudavision/cudavision.h')
python_glue_sources = files('python/dlpack.c', 'python/glue.c', 'python/probe.c')
python_commands = files('python/_gstcudavision_commands.py')
python_sources = files(
  'python/__init__.py',
  'python/_array.py',
  'python/_features.py',
  'python/_fields.py',
  'python/_gi.py',
  'python/_homography.py',
  'python/_lens.py',
  'python/_native.py',
  'python/_plugin.py',
  'python/_tensor.py',
  'python/_warp.py',
  'python/py.typed',
)
