/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops a canvas to the largest rectangle that a rig's cameras fill. It runs on the host. */
#pragma once

#include "cuda/rig/canvas.h"

/* The result has the same focal length. Masks play no part. */
CuvCanvas cuv_canvas_cover (const CuvCanvas *canvas, const CuvRig *rig);
