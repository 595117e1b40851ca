# SPDX-License-Identifier: LGPL-2.1-or-later

run_pytest = find_program('run')

launch_names = [
  'cameras',
  'corners-page',
  'demo',
  'image-files',
  'lens',
  'lens-data',
  'lens-files',
  'lens-recipes',
  'log',
  'main-pipeline',
  'readme',
  'reference-files',
  'registration',
  'registration-recipes',
  'stabilize-recipes',
  'stitch-changes',
  'stitch-recipes',
  'stitch-rig-file',
  'warp-mapping',
  'warp-parity',
  'warp-placement',
  'warp-traps',
]

# The suite `accuracy` holds long measurements of the algorithms, whose results depend on neither
# the build's options nor GStreamer's version.
accuracy_names = [
  'registration-cases',
  'registration-data',
  'registration-lens',
  'registration-peer',
  'registration-pixels',
  'registration-tracking',
  'registration-unrelated',
  'sift-parity',
  'stabilize-cases',
  'stabilize-data',
  'stitch-calibration',
]

foreach name : launch_names + accuracy_names
  # Reading files involves no device.
  foreach backend : have_cuda and name != 'lens-files' ? ['cpu', 'cuda'] : ['cpu']
    test(name, run_pytest,
      args: files('test_@0@.py'.format(name.underscorify())),
      suite: [backend, 'tools'] + (name in accuracy_names ? ['accuracy'] : []),
      env: test_env + {'GST_CUDA_VISION_BACKEND': backend},
      priority: test_priorities.get(name, 0),
      kwargs: test_kwargs)
  endforeach
endforeach

# The suite `source` reads the source tree, and uses nothing of this build.
foreach name : ['layers', 'setup', 'troubleshooting']
  test(name, run_pytest,
    args: files('test_@0@.py'.format(name)),
    suite: ['cpu', 'source'],
    env: test_env,
    kwargs: test_kwargs)
endforeach
