/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs cudawarpperspective, under the name "warp", and compares it with the reference. */
#pragma once

#include "tests/support/rig.h"
#include "tests/support/warp-reference.h"

/* A mild perspective that suits frames of a few hundred pixels, with the element's defaults. */
extern const Warp warp_keystone;

/* Upload, warp and download, with an output of the given size. */
Rig *warp_rig_new (const char *properties, int width, int height);
void warp_rig_set (Rig *rig, const Warp *warp);

/* Allows 1 level, or 1/4096 of full scale where that is more. */
void warp_assert_right (const Frame *out, const Frame *in, const Warp *warp);
/* Pushes `in`, and asserts that what comes out is `warp` of it. Sets no property. */
void warp_rig_expect (Rig *rig, const Frame *in, const Warp *warp);
/* The same, after setting the properties. */
void warp_rig_check (Rig *rig, const Frame *in, const Warp *warp);
/* Checks the matrix with each interpolation and each border. */
void warp_rig_check_modes (Rig *rig, const Frame *in, Warp warp);
