/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The step that puts a mesh into device memory. As a kernel's argument it needs no staging buffer.
 */
#pragma once

#include "cuda/common/team.h"
#include "cuda/geometry/mesh.h"

typedef struct {
  CuvMesh mesh;
  CuvMesh *copy;
} CuvMeshCopyArgs;

CUV_STEP void
cuv_warp_copy_mesh (const void *data, int block_x, int block_y)
{
  const CuvMeshCopyArgs *args = (const CuvMeshCopyArgs *) data;

  CUV_TEAM_FOR (i, (int) sizeof (CuvMesh))
    ((uint8_t *) args->copy)[i] = ((const uint8_t *) &args->mesh)[i];
}
