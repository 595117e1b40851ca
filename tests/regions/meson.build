# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[everywhere + ['c-api'], files('crop-tensor.c', 'overlay-regions.c', 'redact.c')]]
programs += [[on_devices + ['c-api'], files('lens-boxes.c')]]
programs += [[on_devices + ['c-api', 'analytics'], files('analytics.c')]]
