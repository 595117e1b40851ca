project('cudavision', 'c',
  version: '0.3.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments(
    # GObject callbacks have fixed signatures, and GStreamer's initialiser macros are partial.
    '-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wmissing-prototypes', '-Wshadow', '-Wformat=2', '-Wvla',
    # On Arm the compiler would fuse multiplies with adds, and results would differ from x86's.
    '-ffp-contract=off'),
  language: 'c')

gst_required = '>= 1.20'
packages_hint = ('On Debian and Ubuntu, building needs: apt install pkg-config libgstreamer1.0-dev'
  + ' libgstreamer-plugins-base1.0-dev libyaml-dev libjson-glib-dev'
  + ' libgdk-pixbuf-2.0-dev libpng-dev libtiff-dev libwebp-dev libexif-dev')
glib_dep = dependency('glib-2.0', version: '>= 2.64', not_found_message: packages_hint)
gmodule_dep = dependency('gmodule-no-export-2.0')
gst_dep = dependency('gstreamer-1.0', version: gst_required, not_found_message: packages_hint)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_required)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_required,
  not_found_message: packages_hint)
# GStreamer has this from 1.24 on.
gst_analytics_dep = dependency('gstreamer-analytics-1.0', required: get_option('analytics'))
yaml_dep = dependency('yaml-0.1', not_found_message: packages_hint)
json_dep = dependency('json-glib-1.0', not_found_message: packages_hint)
image_deps = []
foreach name : ['gdk-pixbuf-2.0', 'gio-2.0', 'libpng', 'libtiff-4', 'libwebp', 'libwebpdemux',
  'libexif']
  image_deps += dependency(name, not_found_message: packages_hint)
endforeach
m_dep = cc.find_library('m', required: false)

have_surf = not get_option('surf').disabled()
root_inc = include_directories('.')

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('PACKAGE_NAME', get_option('package-name'))
config.set_quoted('PACKAGE_ORIGIN', get_option('package-origin'))
config.set_quoted('VERSION', meson.project_version())
config.set('HAVE_SURF', have_surf)
config.set('HAVE_ANALYTICS', gst_analytics_dep.found())

# The Python package suits any Python 3.10 or newer. This one gives the headers of the stable ABI,
# and says where it is installed.
is_wheel = get_option('wheel')
python_option = is_wheel ? true : get_option('python')
python = import('python').find_installation(required: python_option)
have_python = false
if python.found()
  python_dep = python.dependency(required: python_option, include_type: 'system')
  have_python = python_dep.found()
endif
if have_python
  python_dir = python.get_install_dir(pure: false) / 'gstcudavision'

  # Debian's Meson 1.0 gives the layout of /usr for every prefix, and no Python looks there.
  if not is_wheel and get_option('prefix') != '/usr' and get_option('python.platlibdir') == ''
    site = get_option('prefix') == '/usr/local' ? 'dist-packages' : 'site-packages'
    python_dir = python_dir.replace('/python3/dist-packages/',
      '/python@0@/@1@/'.format(python.language_version(), site))
  endif
endif
plugin_dir = is_wheel ? python_dir / 'plugins' : get_option('libdir') / 'gstreamer-1.0'

subdir('cuda')
config.set('HAVE_CUDA', have_cuda)
configure_file(output: 'config.h', configuration: config)
subdir('gst')

# The C library. Our own programs have its one file compiled in, so they run wherever they are put.
api_name = 'gstreamer-cudavision-1.0'
api_deps = [gst_dep, gst_video_dep]
api_source_dep = declare_dependency(sources: api_sources, include_directories: root_inc,
  dependencies: api_deps)
api_lib = shared_library('gstcudavision-1.0',
  version: '0.1.0', # The first number changes only with an incompatible ABI.
  dependencies: api_source_dep,
  gnu_symbol_visibility: 'hidden',
  install: not is_wheel)
api_dep = declare_dependency(link_with: api_lib, include_directories: root_inc,
  dependencies: api_deps)
meson.override_dependency(api_name, api_dep)
if not is_wheel
  install_headers(api_headers, subdir: 'gstreamer-1.0/gst/cudavision')
  import('pkgconfig').generate(api_lib,
    name: 'GStreamer cudavision',
    filebase: api_name,
    description: 'Metas and device frames of the cudavision plugin',
    subdirs: 'gstreamer-1.0',
    requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
    variables: {'pluginsdir': '${libdir}/gstreamer-1.0'})
endif

if have_python
  install_data(python_sources, install_dir: python_dir)
  python_native = shared_module('_native', python_native_sources,
    name_prefix: '',
    name_suffix: 'abi3.so',
    dependencies: [api_source_dep, python_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: python_dir)

  # Assembles a package that PYTHONPATH=build/python finds.
  python_package = custom_target('python',
    input: [python_sources, python_native],
    output: 'python',
    command: ['sh', '-c', 'install -D -t "$0/gstcudavision" "$@" && touch "$0"', '@OUTPUT@', '@INPUT@'],
    build_by_default: true)
endif
if is_wheel
  python.install_sources(python_commands, pure: false)
endif

subdir('gst/doctor')

if not get_option('tests').disabled()
  subdir('docs/examples')
  subdir('tests')
endif

summary({
  'CUDA back end': have_cuda ? ' '.join(cuda_targets) : 'no: the CPU back end alone is built',
  'cudasurf': have_surf,
  'Analytics detections': gst_analytics_dep.found(),
  'Python module': have_python ? python_dir : false,
}, bool_yn: true)
