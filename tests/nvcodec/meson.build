# SPDX-License-Identifier: LGPL-2.1-or-later

programs += [[['cuda'], files(
  'nvcodec-convert.c',
  'nvcodec-decoder.c',
  'nvcodec-traffic.c',
  'nvcodec-transfer.c',
)]]
programs += [[['cuda', 'emulated-nvcodec', 'c-api'], files('nvcodec-batch.c')]]
programs += [[['cuda', 'emulated-nvcodec'], files(
  'nvcodec-memory.c',
  'nvcodec-sharing.c',
  'nvcodec-stitch.c',
)]]
