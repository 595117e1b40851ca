cuv_sources = files(
  'align/align.c',
  'align/pass.c',
  'common/cholesky.c',
  'common/clip.c',
  'common/color.c',
  'common/error.c',
  'common/geometry.c',
  'common/lens.c',
  'common/map.c',
  'homography/cpu.c',
  'homography/equations.c',
  'homography/gpu.c',
  'homography/homography.c',
  'homography/regression.c',
  'luma/normalize.c',
  'luma/pyramid.c',
  'match/cpu.c',
  'match/gpu.c',
  'match/match.c',
  'overlay/overlay.c',
  'rank/ranking.c',
  'register/register.c',
  'register/undistort.c',
  'rig/bundle.c',
  'rig/calibrate.c',
  'rig/canvas.c',
  'rig/consensus.c',
  'rig/footage.c',
  'rig/graph.c',
  'rig/level.c',
  'rig/link.c',
  'rig/overlap.c',
  'rig/rig.c',
  'rig/rotation.c',
  'rig/watch.c',
  'runtime/backend-cpu.c',
  'runtime/block.c',
  'runtime/copy.c',
  'runtime/device.c',
  'runtime/pace.c',
  'runtime/staging.c',
  'sift/cpu.c',
  'sift/gpu.c',
  'sift/sift.c',
  'stitch/balance.c',
  'stitch/exposure.c',
  'stitch/layout.c',
  'stitch/multiband.c',
  'stitch/seams.c',
  'stitch/stitch.c',
  'views/search.c',
  'views/views.c',
  'warp/cpu.c',
  'warp/gpu-general.c',
  'warp/gpu-planes.c',
  'warp/gpu.c',
  'warp/plan.c',
  'warp/tiling.c',
  'warp/warp.c',
)
# Each becomes a fatbin of its own. The slowest to compile come first.
kernel_files = [
  'warp/planes.cu',
  'warp/general.cu',
  'align/patch.cu',
  'homography/fit.cu',
  'luma/normalize.cu',
  'luma/pyramid.cu',
  'match/float.cu',
  'match/pairs.cu',
  'overlay/overlay.cu',
  'rank/sort.cu',
  'register/undistort.cu',
  'sift/blur.cu',
  'sift/describe.cu',
  'sift/orient.cu',
  'sift/search.cu',
  'stitch/steps.cu',
  'stitch/rgba.cu',
  'stitch/yuv420.cu',
  'views/views.cu',
]
if have_surf
  cuv_sources += files('surf/cpu.c', 'surf/gpu.c', 'surf/surf.c')
  kernel_files += [
    'surf/describe.cu',
    'surf/detect.cu',
    'surf/integral.cu',
    'surf/orient.cu',
  ]
endif
cuv_deps = [glib_dep, m_dep]

subdir('setup')
if have_cuda
  config.set_quoted('CUDA_TARGETS', ' '.join(cuda_targets))

  # These are custom targets because Meson's own CUDA support misses changed headers, adds -G, and
  # links cudart and libstdc++.
  compile_kernels = find_program('compile-kernels')
  cuda_kernel_sources = files(kernel_files)
  modules = []
  foreach file : kernel_files
    name = file.split('.')[0].underscorify()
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
  cuv_sources += files('runtime/backend-gpu.c', 'runtime/context.c', 'runtime/driver.c')
  cuv_deps += [gmodule_dep, cuda_headers_dep]
endif

cuv_lib = static_library('cuv', cuv_sources,
  include_directories: root_inc,
  implicit_include_directories: false,
  dependencies: cuv_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)
cuv_dep = declare_dependency(link_with: cuv_lib, include_directories: root_inc, dependencies: cuv_deps)
