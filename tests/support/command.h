/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Other programs, for what is fixed once in a process: its driver and its environment. */
#pragma once

#include <glib.h>

/* Runs a shell command and returns its exit status. `output` gets stdout and stderr, if wanted. */
int command_run (char **output, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Each of these runs a warp in gst-launch-1.0, with `variables` such as "A=1 B=2" set. */

/* The GPU must give the right pixels, and print nothing. */
void command_expect_gpu (const char *variables);
/* The back end `cuda` must give an error, and `auto` one warning and the right pixels. Both must
 * match the regular expression. */
void command_expect_no_gpu (const char *variables, int device, const char *cause);
