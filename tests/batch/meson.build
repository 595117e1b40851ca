# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[everywhere + ['c-api'], files('batch-cameras.c', 'batch-slots.c')]]
programs += [[on_devices + ['alone', 'c-api'], files('batch-memory.c')]]
