# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[on_devices, files(
  'test_camera_alarm.py',
  'test_cameras.py',
  'test_corners_page.py',
  'test_demo.py',
  'test_detection_recipes.py',
  'test_element_recipes.py',
  'test_fleet.py',
  'test_lens_recipes.py',
  'test_python_recipes.py',
  'test_readme.py',
  'test_registration_recipes.py',
  'test_stabilize_recipes.py',
  'test_stitch_recipes.py',
)]]
programs += [[everywhere, files('test_examples.py')]]
programs += [[['cpu'], files('test_fleet_on_ray.py', 'test_property_tables.py')]]
programs += [[['cpu', 'source'], files('test_links.py')]]
