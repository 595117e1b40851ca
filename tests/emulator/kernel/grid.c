/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a grid: one block at a time, and in it one warp at a time from barrier to barrier. Blocks,
 * warps and lanes take their turns in changing order, so that a kernel that relies on any order
 * fails. */
#include "kernel/fiber.h"
#include "kernel/runtime.h"

#include <glib.h>

#define POISON G_GUINT64_CONSTANT (0x7b7b7b7b7b7b7b7b)

typedef enum {
  AT_BARRIER, /* or at the start */
  AT_WARP_OP,
  RETURNED,
} State;

typedef struct {
  EmuFiber *fiber;
  EmuDim index;
  State state;
  EmuWarpOp op;
  guint64 value;
} Thread;

EmuPosition emu_position;

static const EmuLaunch *launch;
static Thread threads[EMU_MAX_THREADS];
static Thread *current;
static EmuExchange exchange;
static int barrier_count;

void
emu_kernel_abort (const char *what)
{
  const EmuDim *b = &emu_position.block, *t = &emu_position.thread;

  g_error ("CUDA emulator: kernel %s %s (block %u,%u,%u, near thread %u,%u,%u)", launch->name, what,
      b->x, b->y, b->z, t->x, t->y, t->z);
}

static void
suspend (State state, guint64 value)
{
  current->state = state;
  current->value = value;
  emu_fiber_yield (current->fiber);
}

const EmuExchange *
emu_warp_exchange (EmuWarpOp op, unsigned mask, uint64_t value)
{
  if (mask != G_MAXUINT32)
    emu_kernel_abort ("uses a partial warp mask, which is not emulated");
  current->op = op;
  suspend (AT_WARP_OP, value);
  return &exchange;
}

int
emu_block_barrier (int predicate)
{
  suspend (AT_BARRIER, predicate != 0);
  return barrier_count;
}

static void
thread_body (void)
{
  for (;;) {
    launch->entry (launch->argument);
    suspend (RETURNED, POISON);
  }
}

/* The seed is fixed, so that a failure can be repeated. */
static guint32
next_random (void)
{
  static guint64 state;

  state = state * G_GUINT64_CONSTANT (6364136223846793005) + 1;
  return state >> 33;
}

/* Visits 0 to n - 1 once each, from a random start and with a random step. */
typedef struct {
  guint64 at, step, n;
} Order;

static guint64
gcd (guint64 a, guint64 b)
{
  return b ? gcd (b, a % b) : a;
}

static Order
order_new (guint64 n)
{
  g_assert (n > 0);
  Order order = { next_random () % n, next_random () % n, n };

  while (gcd (order.step, n) != 1)
    order.step++;
  return order;
}

static guint64
order_next (Order *order)
{
  order->at += order->step;
  if (order->at >= order->n)
    order->at -= order->n;
  return order->at;
}

static EmuDim
unflatten (guint64 i, EmuDim size)
{
  return (EmuDim){ i % size.x, i / size.x % size.y, i / size.x / size.y };
}

/* Gives FALSE when no lane is at a warp operation. */
static gboolean
complete_warp_op (const Thread *lanes, int n_lanes)
{
  guint ops = 0;
  gboolean at_barrier = FALSE;

  exchange.ballot = 0;
  for (int i = 0; i < EMU_WARP_SIZE; i++) {
    State state = i < n_lanes ? lanes[i].state : RETURNED;

    exchange.value[i] = state == AT_WARP_OP ? lanes[i].value : POISON;
    at_barrier |= state == AT_BARRIER;
    if (state == AT_WARP_OP) {
      ops |= 1u << lanes[i].op;
      exchange.ballot |= (guint32) (lanes[i].value != 0) << i;
    }
  }
  if (ops && (at_barrier || (ops & (ops - 1))))
    emu_kernel_abort ("can never go on: the lanes of a warp wait at different operations");
  return ops != 0;
}

static void
run_warp_to_barrier (Thread *lanes, int n_lanes)
{
  do {
    int flip = (int) (next_random () % EMU_WARP_SIZE);

    for (int i = 0; i < EMU_WARP_SIZE; i++) {
      int lane = i ^ flip;

      if (lane >= n_lanes || lanes[lane].state == RETURNED)
        continue;
      current = &lanes[lane];
      emu_position.thread = current->index;
      emu_position.lane = lane;
      emu_fiber_resume (current->fiber);
    }
  } while (complete_warp_op (lanes, n_lanes));
}

static void
run_block (int n_threads)
{
  int n_warps = (n_threads + EMU_WARP_SIZE - 1) / EMU_WARP_SIZE;
  gboolean waiting;

  for (int i = 0; i < n_threads; i++)
    threads[i].state = AT_BARRIER;
  do {
    Order warps = order_new (n_warps);

    for (int i = 0; i < n_warps; i++) {
      int first = (int) order_next (&warps) * EMU_WARP_SIZE;

      run_warp_to_barrier (&threads[first], MIN (n_threads - first, EMU_WARP_SIZE));
    }

    waiting = FALSE;
    barrier_count = 0;
    for (int i = 0; i < n_threads; i++) {
      if (threads[i].state == AT_BARRIER) {
        waiting = TRUE;
        barrier_count += (int) threads[i].value;
      }
    }
  } while (waiting);
}

void
emu_grid_run (const EmuLaunch *next)
{
  int n_threads = (int) (next->block.x * next->block.y * next->block.z);
  Order blocks = order_new ((guint64) next->grid.x * next->grid.y * next->grid.z);

  launch = next;
  emu_position.grid_size = launch->grid;
  emu_position.block_size = launch->block;
  for (int i = 0; i < n_threads; i++) {
    if (!threads[i].fiber)
      threads[i].fiber = emu_fiber_new (thread_body);
    threads[i].index = unflatten (i, launch->block);
  }
  for (guint64 i = 0; i < blocks.n; i++) {
    emu_position.block = unflatten (order_next (&blocks), launch->grid);
    run_block (n_threads);
  }
}
