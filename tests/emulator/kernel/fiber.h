/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fibers: cooperative threads with their own stacks, on one system thread. */
#pragma once

typedef struct EmuFiber EmuFiber;

/* `body` starts at the first resume and never returns. A fiber lasts as long as the process. */
EmuFiber *emu_fiber_new (void (*body) (void));

/* Runs the fiber until it yields. */
void emu_fiber_resume (EmuFiber *fiber);
void emu_fiber_yield (EmuFiber *self);
