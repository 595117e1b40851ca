# SPDX-License-Identifier: LGPL-2.1-or-later

subdir('setup')

# Each part adds its files to these. Each .cu file becomes a fatbin of its own.
cuv_sources = []
cuv_vector_sources = []
cuda_kernel_sources = []
cuv_deps = [glib_dep, gmodule_dep, m_dep, yaml_dep, json_dep]

# The parts whose kernels are the slowest to compile come first.
subdir('render')
subdir('features')
subdir('motion')
subdir('rig')
subdir('lens')
subdir('placement')
subdir('text')
subdir('runtime')
subdir('geometry')
subdir('common')

if have_cuda
  config.set_quoted('CUDA_TARGETS', ' '.join(cuda_targets))

  # These are custom targets because Meson's own CUDA support misses changed headers, adds -G, and
  # links cudart and libstdc++.
  compile_kernels = find_program('compile-kernels')
  modules = []
  foreach file : cuda_kernel_sources
    name = (fs.name(fs.parent(file)) / fs.stem(file)).underscorify()
    modules += 'X (cuv_module_@0@)'.format(name)
    cuv_sources += custom_target(name + '.fatbin',
      input: file,
      output: [name + '.c', name + '.fatbin'],
      depfile: name + '.d',
      command: [compile_kernels, 'cuv_module_' + name, '@OUTPUT0@', '@OUTPUT1@', bin2c,
        nvcc, nvcc_args, '-I@SOURCE_ROOT@', '-I@BUILD_ROOT@',
        '-MD', '-MF', '@DEPFILE@', '-MT', '@OUTPUT0@', '@INPUT@'])[0]
  endforeach
  configure_file(output: 'modules.h', configuration: {'CUV_MODULES(X)': ' '.join(modules)})
  cuv_deps += cuda_headers_dep
endif

# None of these options changes a result. They let loops with comparisons and roots be vectorised.
cuv_vector_lib = static_library('cuv-vector', cuv_vector_sources,
  c_args: ['-ftree-vectorize', '-fno-math-errno', '-fno-trapping-math'],
  include_directories: root_inc,
  implicit_include_directories: false,
  dependencies: cuv_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)

cuv_lib = static_library('cuv', cuv_sources,
  objects: cuv_vector_lib.extract_all_objects(recursive: false),
  include_directories: root_inc,
  implicit_include_directories: false,
  dependencies: cuv_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)
cuv_dep = declare_dependency(link_with: cuv_lib, include_directories: root_inc, dependencies: cuv_deps)
