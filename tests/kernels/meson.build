# SPDX-License-Identifier: LGPL-2.1-or-later

picture_dep = declare_dependency(
  link_with: static_library('picture',
    'feature-set.c', 'found.c', 'pair.c', 'picture.c', 'sides.c', '../support/gpu.c',
    dependencies: [cuv_dep, gst_video_dep, gmodule_dep]),
  dependencies: [cuv_dep, gst_video_dep])

compare_kernels = executable('test-kernels', 'compare.c', dependencies: picture_dep)
test('kernels', compare_kernels, suite: 'cuda', timeout: 300)
if is_variable('emulator')
  test('kernels', compare_kernels, suite: 'emulated', timeout: 600, depends: emulator,
    env: {'LD_LIBRARY_PATH': meson.project_build_root() / 'tests/emulator'})
endif

matcher = executable('test-matcher', 'matcher.c', dependencies: picture_dep)
foreach backend : ['cpu', 'cuda']
  test('matcher', matcher, suite: backend, env: {'GST_CUDA_VISION_BACKEND': backend})
endforeach
if is_variable('emulator')
  test('matcher', matcher, suite: 'emulated', timeout: 300, depends: emulator, env: {
    'GST_CUDA_VISION_BACKEND': 'cuda',
    'LD_LIBRARY_PATH': meson.project_build_root() / 'tests/emulator',
  })
endif

estimator = executable('test-estimator', 'estimator.c', dependencies: picture_dep)
foreach backend : ['cpu', 'cuda']
  test('estimator', estimator, suite: backend, env: {'GST_CUDA_VISION_BACKEND': backend},
    timeout: 300)
endforeach
if is_variable('emulator')
  test('estimator', estimator, suite: 'emulated', timeout: 600, depends: emulator, env: {
    'GST_CUDA_VISION_BACKEND': 'cuda',
    'LD_LIBRARY_PATH': meson.project_build_root() / 'tests/emulator',
  })
endif

helpers = {'stitch': 'studio.c', 'warp': 'warp-compare.c'}
foreach name : ['batch', 'correlate', 'deinterlace', 'floats', 'flow', 'ideal', 'pace', 'patches', 'pyramid',
  'sift', 'stitch', 'tally', 'views', 'warp']
  program = executable('test-kernels-' + name, name + '.c', helpers.get(name, []),
    dependencies: picture_dep)
  test('kernels-' + name, program, suite: 'cuda', timeout: 300)
  if name in ['stitch', 'warp']
    test('kernels-' + name, program, suite: 'cpu', timeout: 300,
      env: {'GST_CUDA_VISION_BACKEND': 'cpu'})
  endif
  if is_variable('emulator')
    test('kernels-' + name, program, suite: 'emulated', timeout: 300, depends: emulator,
      env: {'LD_LIBRARY_PATH': meson.project_build_root() / 'tests/emulator'})
  endif
endforeach

test('kernels-interrupt',
  executable('test-kernels-interrupt', 'interrupt.c', dependencies: picture_dep), suite: 'cpu')
test('light', executable('test-light', 'light.c', dependencies: cuv_dep), suite: 'cpu')
test('maths', executable('test-maths', 'maths.c', dependencies: cuv_dep), suite: 'cpu')
test('digits', executable('test-digits', 'digits.c', dependencies: cuv_dep), suite: 'cpu')
