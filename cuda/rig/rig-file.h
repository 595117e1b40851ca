/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rig file, whose format docs/stitching.md describes. Numbers read back exactly, whatever the
 * locale. Errors name the file and the cause. */
#pragma once

#include "cuda/rig/canvas.h"

gboolean cuv_rig_file_read (const char *path, CuvRig *rig, CuvCanvas *canvas, GError **error);

/* Checks that a file that does not exist yet could be written, so that the error comes early. */
gboolean cuv_rig_file_check_folder (const char *path, GError **error);

/* The file is replaced whole, or not at all. Its comments and unknown keys stay. */
gboolean cuv_rig_file_write (
    const char *path, const CuvRig *rig, const CuvCanvas *canvas, GError **error);
