# SPDX-License-Identifier: LGPL-2.1-or-later

plugin_sources += files(
  'aggregator-pad.c',
  'aggregator.c',
  'array.c',
  'backend.c',
  'batch-properties.c',
  'caps.c',
  'colorimetry.c',
  'filter.c',
  'fixate.c',
  'in-place.c',
  'live.c',
  'orientation.c',
  'placement-properties.c',
  'port.c',
  'region-choice.c',
  'sampling-properties.c',
  'scope.c',
  'session.c',
  'tensor.c',
  'turn-properties.c',
)
