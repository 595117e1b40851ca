# SPDX-License-Identifier: LGPL-2.1-or-later

if not add_languages('cpp', required: false, native: false)
  subdir_done()
endif
cpp = meson.get_compiler('cpp')

emulator_inc = include_directories('.')

# ThreadSanitizer cannot follow the fibers. They all run under the driver's one lock.
emulator_fiber_args = cc.get_supported_arguments('-fno-sanitize=thread')

# A GPU faults on a misaligned access, which most CPUs forgive. UBSan checks this anyway, and a trap
# would take the place of all its messages.
emulator_alignment_args = get_option('b_sanitize').contains('undefined') ? [] : [
  cpp.get_supported_arguments('-fsanitize-undefined-trap-on-error'), '-fsanitize=alignment']

# A sanitizer's report needs only line numbers, and describing variables doubles the time to compile.
emulator_debug_args = get_option('b_sanitize') == 'none' ? [] : ['-g1']

# Meson picks the compiler by suffix, so each .cu file is included from a .cpp file.
as_cpp = generator(find_program('printf'),
  arguments: ['#include "%s"', '@INPUT@'],
  output: '@PLAINNAME@.cpp',
  capture: true)

emulator_kernels = static_library('emulator-kernels',
  as_cpp.process(cuda_kernel_sources, files('check/probes.cu'), example_kernel_source,
    preserve_path_from: meson.project_source_root()),
  'kernel/fiber.c',
  'kernel/grid.c',
  c_args: emulator_fiber_args,
  cpp_args: ['-include', meson.current_source_dir() / 'kernel/shim.h', emulator_fiber_args]
    + cpp.get_supported_arguments(
      '-fno-exceptions', '-fno-strict-aliasing', '-fno-math-errno', '-ffp-contract=off',
      '-Wno-unused-parameter', '-Wno-missing-field-initializers',
      # These come of nvcc's `#pragma unroll`, and of constants that only it uses.
      '-Wno-unknown-pragmas', '-Wno-pass-failed', '-Wno-unused-variable')
    + emulator_alignment_args + emulator_debug_args,
  include_directories: [emulator_inc, root_inc],
  dependencies: [cuda_headers_dep, glib_dep],
  override_options: ['cpp_std=c++17', 'optimization=2'],
  gnu_symbol_visibility: 'hidden',
  pic: true)

emulator = shared_library('cuda',
  'driver/call.c',
  'driver/capture.c',
  'driver/context.c',
  'driver/copy.c',
  'driver/error.c',
  'driver/graph.c',
  'driver/handle.c',
  'driver/launch.c',
  'driver/memory.c',
  'driver/stream.c',
  'driver/texture.c',
  c_args: '-D_GNU_SOURCE',
  link_whole: emulator_kernels,
  include_directories: emulator_inc,
  dependencies: [cuda_headers_dep, glib_dep, m_dep, dependency('threads'),
    cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  soversion: 1)

emulator_dep = declare_dependency(
  link_with: emulator,
  include_directories: [emulator_inc, root_inc],
  dependencies: [cuda_headers_dep, glib_dep])

emulated_env = test_env + {
  'CUDA_VISIBLE_DEVICES': '0',
  'GST_CUDA_VISION_BACKEND': 'cuda',
  # nvcodec finds no GPU here, and the other suites must not inherit that from the cache.
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
  'LD_LIBRARY_PATH': meson.current_build_dir(),
}

# These cases start their own program again, which cannot be done from inside qemu.
restarting_cases = ['-s', '/emulator/deadlock', '-s', '/emulator/misaligned', '-s', '/emulator/overrun']

test('emulator',
  executable('test-emulator', 'check/emulator.c', dependencies: [emulator_dep, gmodule_dep]),
  args: meson.is_cross_build() ? restarting_cases : [],
  suite: 'emulated',
  env: emulated_env)

emulator_run = static_library('emulator-run', 'check/run.c',
  dependencies: [emulator_dep, check_deps])

foreach name : ['backend', 'faults', 'resources']
  test(name,
    executable('test-' + name, 'check' / name + '.c',
      link_with: [emulator_run, check_support],
      dependencies: [emulator_dep, check_deps, cuv_dep]),
    suite: 'emulated',
    env: emulated_env,
    priority: test_priorities.get(name, 0),
    kwargs: test_kwargs)
endforeach

environments += {'emulated': emulated_env}
drivers += {
  'emulated': [emulator, shared_module('driver-fault', 'driver-fault.c', dependencies: emulator_dep)],
}

subdir('nvcodec')
