/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Deinterlaces the whole rows of a row of blocks on the CPU. `data` is a CuvDeinterlaceArgs. */
void cuv_deinterlace_rows (const void *data, int unused, int block_y);
