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
  'registration-data': 4,
  'stabilize-data': 4,
  'registration-unrelated': 3,
  'faults': 2,
  'registration': 1,
  'registration-cases': 1,
  'registration-patterns': 1,
  'registration-tracking': 1,
  'stitch-calibration': 1,
}

# Where a program can run, with the environment and the files that it needs there.
environments = {
  'cpu': test_env + {'GST_CUDA_VISION_BACKEND': 'cpu'},
  'cuda': test_env + {'GST_CUDA_VISION_BACKEND': 'cuda'},
}
drivers = {}

subdir('support')
if have_cuda
  subdir('emulator')
endif
subdir('kernels')
if have_cuda
  subdir('bench')
endif

# Each subject adds [traits, files] to `programs`. A file is a C program or a pytest module, and
# gives the test its name. The traits are the keys of `environments` that it runs in, and:
#   accuracy, source, tools   the suites of those names (docs/testing.md)
#   alone                     measures the memory of the whole GPU, so nothing runs beside it
#   analytics                 links GStreamer's analytics library, if the build has it
#   c-api                     links the C library
#   each-detector             is compiled once more as NAME-sift, where cudasurf is the default
#   emulate-one-detector      NAME-sift would run no new kernel, so it is not emulated
programs = []
on_devices = ['cpu', 'cuda']
everywhere = on_devices + ['emulated']
foreach subject : ['warp', 'features', 'motion', 'lens', 'stitch', 'regions', 'batch', 'pipeline',
  'nvcodec', 'python', 'docs', 'release']
  subdir(subject)
endforeach

user_programs = [examples, doctor, api_lib, have_python ? python_package : []]

alone_names = []
foreach group : programs
  traits = group[0]
  foreach source : group[1]
    is_pytest = fs.name(source).endswith('.py')
    suites = []
    foreach suite : ['accuracy', 'source', 'tools']
      if suite in traits or (suite == 'tools' and is_pytest and 'source' not in traits)
        suites += suite
      endif
    endforeach

    foreach suffix : have_surf and 'each-detector' in traits ? ['', '-sift'] : ['']
      name = (is_pytest ? fs.stem(source).substring(5).replace('_', '-') : fs.stem(source)) + suffix
      if is_pytest
        program = run_pytest
      else
        program = executable('test-' + name, source,
          c_args: suffix != '' or name == 'sift' ? '-DWITH_SIFT' : [],
          dependencies: [support_dep, 'c-api' in traits ? [api_dep, cuv_dep] : [],
            'analytics' in traits ? gst_analytics_dep : []])
      endif

      alone_names += 'alone' in traits ? name : []
      foreach place, env : environments
        is_emulated = place.startswith('emulated')
        if place not in traits or (is_emulated and suffix != '' and 'emulate-one-detector' in traits)
          continue
        endif
        # These run last, where they hold nothing else up.
        alone = 'alone' in traits and place == 'cuda'
        test(name, program,
          args: is_pytest ? source : [],
          suite: [is_emulated ? 'emulated' : place] + suites,
          env: env + (place == 'emulated' and not is_pytest ? {'CK_EXCLUDE_TAGS': 'heavy'} : {}),
          is_parallel: not alone,
          priority: alone ? -1 : test_priorities.get(name, 0),
          # Meson puts what a test depends on into its library path.
          kwargs: test_kwargs + {'depends': [gstcudavision, drivers.get(place, []),
            is_pytest ? user_programs : []]})
      endforeach
    endforeach
  endforeach
endforeach

# For run-prebuilt, which works without Meson.
configure_file(output: 'alone.txt', command: ['echo', alone_names], capture: true)
