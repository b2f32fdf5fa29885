// Make a block's access count its own.
//
// The runtime has a 64-bit counter for each 64 bytes, or in a histogram build a byte for each 8.
// It does not clear all of a new block's, and its sum includes that of the byte past the end.
#include "probe.h"

#include <sched.h>

enum { LINE = 64, CELL = 8, PINS = 1 << 16, NAPS_FOR_PIN = 2000, NAP_MICROSECONDS = 50 };

// From the free hook until the runtime has summed a block, the counter past its end is pinned: if
// the neighbour were freed and its counter cleared meanwhile, the sum could fall below zero.
static bool pins[PINS];
static PER_THREAD bool *own_pin;

static u64 begin_of(const struct header *block) { return (u64)(block + 1); }

static u64 end_of(const struct header *block) { return begin_of(block) + block->size; }

static u64 *counter_of(u64 address) { return (u64 *)runtime.shadow + address / LINE; }

static u8 *cell_of(u64 address) {
  return (u8 *)runtime.shadow + (address & runtime.cell_mask) / CELL;
}

void clear_accesses(const struct header *block) {
  u64 last = end_of(block) - 1;
  if (runtime.cell_mask) {
    *cell_of(last + 1) = 0; // the last cell if that is a partial one, and else nobody's
    return;
  }
  *counter_of(last) = 0;
  if (counter_of(last) > counter_of(begin_of(block))) *counter_of(last - LINE) = 0;
}

u64 sum_accesses(const struct header *block) {
  u64 sum = 0;
  if (runtime.cell_mask) {
    for (u64 at = begin_of(block); at < end_of(block); at += CELL) sum += *cell_of(at);
  } else {
    for (u64 at = begin_of(block) / LINE * LINE; at < end_of(block); at += LINE)
      sum += *counter_of(at);
  }
  return sum;
}

bool ends_at_counter(const struct header *block) {
  return end_of(block) % LINE == 0 && !runtime.cell_mask;
}

// For a block that ends where a counter does. The next one is a live neighbour's, or is stale.
void exclude_next_counter(const struct header *block, bool is_large) {
  u64 *next = counter_of(end_of(block));
  u64 accesses = LOAD(*next);
  if (!accesses) return; // then that memory may not even be mapped
  if (!is_large && is_live_block((const struct header *)end_of(block)))
    next[-1] -= accesses;
  else
    *next = 0;
}

static bool *pin_of(u64 address) { return &pins[(address / LINE ^ address >> 30) % PINS]; }

void pin_next_counter(const struct header *block) {
  own_pin = pin_of(end_of(block));
  STORE(*own_pin, true);
}

void unpin_counter(void) {
  if (!own_pin) return;
  STORE(*own_pin, false);
  own_pin = NULL;
}

bool is_pinned(const struct header *block) {
  return (u64)block % LINE == 0 && LOAD(*pin_of((u64)block));
}

void wait_for_pin(const struct header *block) {
  for (int naps = 0; naps < NAPS_FOR_PIN; naps++) {
    if (!is_pinned(block)) return;
    sleep_microseconds(NAP_MICROSECONDS);
  }
  STORE(*pin_of((u64)block), false); // its thread is gone, as after a fork
}

// The runtime asks for the CPU right after it has summed a block.
EXPORTED int sched_getcpu(void) {
  unpin_counter();
  return NEXT(sched_getcpu)();
}
