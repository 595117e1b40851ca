/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernel/fiber.h"

#include <glib.h>
#include <sys/mman.h>

#define STACK_SIZE ((gsize) 256 << 10)
#define GUARD_SIZE ((gsize) 64 << 10)

static guint8 *
allocate_stack (gsize *size)
{
  static gsize n_stacks;
  guint8 *guard = mmap (
      NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (guard == MAP_FAILED || mprotect (guard + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE))
    g_error ("CUDA emulator: no memory for a thread's stack");
  /* Stacks that all began at the same place in a page would compete for the same cache sets. */
  *size = STACK_SIZE - n_stacks++ % 64 * 320;
  return guard + GUARD_SIZE;
}

/* swapcontext() makes a system call for the signal mask, which costs more than most threads. So
 * the common CPUs switch stacks by hand. */
#if defined(__x86_64__) || defined(__aarch64__)

struct EmuFiber {
  void *own_stack, *caller_stack;
};

/* Pushes the registers that a call must preserve, stores the stack pointer in `from`, and continues
 * with the registers that are saved at `to`. */
void emu_switch_stack (void **from, void *to);

#define DEFINE_SWITCH_STACK(instructions)       \
  __asm__(".pushsection .text\n"                \
          ".balign 16\n"                        \
          ".globl emu_switch_stack\n"           \
          ".hidden emu_switch_stack\n"          \
          ".type emu_switch_stack, %function\n" \
          "emu_switch_stack:\n" instructions ".popsection")

#ifdef __x86_64__

/* A new stack holds six registers and the address to continue at. One more slot, for that code's
 * own return address, leaves the stack aligned as after a call. */
#define N_FIRST_SLOTS 8
#define CONTINUE_SLOT 6

/* A return would always be mispredicted, hence the jump. */
DEFINE_SWITCH_STACK ("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
                     "mov %rsp, (%rdi)\n"
                     "mov %rsi, %rsp\n"
                     "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
                     "pop %rax\n"
                     "jmp *%rax\n");

#else

/* A new stack holds x19 to x30 and d8 to d15. The address to continue at is x30. */
#define N_FIRST_SLOTS 20
#define CONTINUE_SLOT 11

DEFINE_SWITCH_STACK ("sub sp, sp, 160\n"
                     "stp x19, x20, [sp, 0]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
                     "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
                     "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]\n"
                     "stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
                     "mov x2, sp; str x2, [x0]\n"
                     "mov sp, x1\n"
                     "ldp x19, x20, [sp, 0]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]\n"
                     "ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
                     "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]\n"
                     "ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
                     "add sp, sp, 160\n"
                     "ret\n");

#endif

EmuFiber *
emu_fiber_new (void (*body) (void))
{
  EmuFiber *fiber = g_new0 (EmuFiber, 1);
  gsize size;
  guint8 *stack = allocate_stack (&size);
  void **slots = (void **) (stack + size) - N_FIRST_SLOTS;

  slots[CONTINUE_SLOT] = (void *) body;
  fiber->own_stack = slots;
  return fiber;
}

void
emu_fiber_resume (EmuFiber *fiber)
{
  emu_switch_stack (&fiber->caller_stack, fiber->own_stack);
}

void
emu_fiber_yield (EmuFiber *self)
{
  emu_switch_stack (&self->own_stack, self->caller_stack);
}

#else

#include <ucontext.h>

struct EmuFiber {
  ucontext_t own, caller;
};

EmuFiber *
emu_fiber_new (void (*body) (void))
{
  EmuFiber *fiber = g_new0 (EmuFiber, 1);

  getcontext (&fiber->own);
  fiber->own.uc_stack.ss_sp = allocate_stack (&fiber->own.uc_stack.ss_size);
  makecontext (&fiber->own, body, 0);
  return fiber;
}

void
emu_fiber_resume (EmuFiber *fiber)
{
  swapcontext (&fiber->caller, &fiber->own);
}

void
emu_fiber_yield (EmuFiber *self)
{
  swapcontext (&self->own, &self->caller);
}

#endif
