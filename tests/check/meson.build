# SPDX-License-Identifier: LGPL-2.1-or-later

check_deps = [gst_check_dep, gst_base_dep, gst_video_dep, gmodule_dep, m_dep, dependency('gio-2.0'),
  dependency('gstreamer-allocators-1.0', version: gst_required),
  dependency('gstreamer-controller-1.0', version: gst_required)]

# The suite `tools` holds what loads the plugin into GStreamer's own programs, which a build with a
# sanitizer does not allow.
tool_names = ['meta-unixfd', 'wrong-build', 'wrong-gpu']

if get_option('b_sanitize') == 'thread'
  check_deps += declare_dependency(
    link_whole: static_library('check-tsan', 'support/tsan.c', dependencies: gst_dep),
    link_args: '-rdynamic')
elif get_option('b_sanitize').contains('address')
  check_deps += declare_dependency(
    link_whole: static_library('check-lsan', 'support/lsan.c', dependencies: gst_dep))
endif

check_support = static_library('check-support',
  'support/all-metas.c',
  'support/color.c',
  'support/command.c',
  'support/feature-set.c',
  'support/frame.c',
  'support/gpu.c',
  'support/main-rig.c',
  'support/meddler.c',
  'support/motion.c',
  'support/nvcodec.c',
  'support/rig.c',
  'support/stitch-rig.c',
  'support/suite.c',
  'support/surf-reference.c',
  'support/take.c',
  'support/usage.c',
  'support/warp-reference.c',
  'support/warp-rig.c',
  include_directories: root_inc,
  dependencies: check_deps)

check_names = [
  'bad-buffers',
  'crop',
  'elements',
  'homography',
  'homography-kinds',
  'limits',
  'live',
  'locale',
  'log-file',
  'memory',
  'memory-sharing',
  'meta',
  'meta-serialize',
  'meta-unixfd',
  'overlay',
  'overlay-motion',
  'rtp',
  'sift',
  'soak',
  'stabilize',
  'stabilize-path',
  'stabilize-stream',
  'stitch',
  'stitch-caps',
  'stitch-live',
  'storm',
  'threads',
  'transfer',
  'warp-area',
  'warp-cases',
  'warp-conversion',
  'warp-formats',
  'warp-metas',
  'warp-properties',
  'warp-random',
  'warp-steering',
  'wrong-gpu',
]

# These run with the detector of support/detector.h. Where that is cudasurf, each is compiled once
# more for cudasift, under its name with `-sift`.
detector_names = ['detector', 'detector-contrast', 'detector-mask', 'footprint',
  'homography-reference', 'interrupt']
check_names += detector_names
if have_surf
  check_names += ['surf-graf', 'surf-limits', 'surf-parity']
  foreach name : detector_names
    check_names += name + '-sift'
  endforeach
endif
gpu_only_names = ['nvcodec-convert', 'nvcodec-decoder', 'nvcodec-traffic', 'nvcodec-transfer']
gpu_only_names += ['graph-capture', 'nvcodec-memory', 'nvcodec-sharing', 'nvcodec-stitch']
gpu_only_names += ['wrong-build']

# The programs for the emulator, and for its variant on which nvcodec loads, by name.
check_programs = {}
nvcodec_emulated_programs = {}

foreach name : check_names + gpu_only_names
  source = name.split('-sift')[0]
  program = executable('test-' + name, source + '.c',
    c_args: name.endswith('sift') ? '-DWITH_SIFT' : [],
    link_with: check_support,
    include_directories: root_inc,
    dependencies: check_deps)
  if name in check_names + ['graph-capture']
    check_programs += {name: program}
  elif name in ['nvcodec-memory', 'nvcodec-sharing', 'nvcodec-stitch']
    nvcodec_emulated_programs += {name: program}
  endif
  foreach backend : name in check_names ? ['cpu', 'cuda'] : ['cuda']
    # These measure the memory of the whole GPU. They run last, where they hold nothing else up.
    alone = source in ['footprint', 'sift', 'soak'] and backend == 'cuda'
    test(name, program,
      suite: [backend] + (name in tool_names ? ['tools'] : []),
      env: test_env + {'GST_CUDA_VISION_BACKEND': backend},
      is_parallel: not alone,
      priority: alone ? -1 : 0,
      kwargs: test_kwargs)
  endforeach
endforeach

test('filter',
  executable('test-filter', 'filter.c',
    objects: gstcudavision.extract_all_objects(recursive: false),
    link_with: check_support,
    dependencies: [plugin_deps, check_deps]),
  suite: 'cpu',
  env: test_env + {'GST_CUDA_VISION_BACKEND': 'cpu'},
  kwargs: test_kwargs)

# These take minutes on a GPU, so they are run by hand. The tests only keep them in working order.
foreach name : ['endurance', 'endurance-motion']
  test(name,
    executable(name, name + '.c',
      link_with: check_support,
      include_directories: root_inc,
      dependencies: check_deps),
    suite: 'cpu',
    env: test_env + {'GST_CUDA_VISION_BACKEND': 'cpu', 'CUDAVISION_FRAMES': '20'},
    kwargs: test_kwargs)
endforeach

test('leak-is-noticed', find_program('leak-is-noticed'),
  args: executable('leak', 'leak.c', link_with: check_support, dependencies: check_deps),
  suite: 'cpu',
  env: test_env,
  kwargs: test_kwargs)
