// Make a block's access count its own.
//
// The runtime has a 64-bit counter for each 64 bytes, or in a histogram build a byte for each 8.
// It does not clear all of a new block's, and before clang 23 its sum includes that of the byte
// past the end.
#pragma once
#include "probe.h"

enum { LINE = 64, CELL = 8, PINS = 1 << 18 };

// From the free hook until the runtime has summed a block, the counter past its end is pinned: if
// the neighbour were freed and its counter cleared meanwhile, the sum could fall below zero. So
// the neighbour's free needs that pin too.
extern bool pins[PINS];
extern PER_THREAD u64 pinned_address; // 0 if this thread has no pin

u64 sum_accesses(const struct header *block);
void wait_for_pin(u64 address);

static inline u64 begin_of(const struct header *block) { return (u64)(block + 1); }

static inline u64 end_of(const struct header *block) { return begin_of(block) + block->size; }

static inline u64 *counter_of(u64 address) { return (u64 *)runtime.shadow + address / LINE; }

static inline u8 *cell_of(u64 address) {
  return (u8 *)runtime.shadow + (address & runtime.cell_mask) / CELL;
}

static inline void clear_accesses(const struct header *block) {
  u64 last = end_of(block) - 1;
  if (runtime.cell_mask) {
    *cell_of(last + 1) = 0; // the last cell if that is a partial one, and else nobody's
    return;
  }
  u64 *counter = counter_of(last);
  bool spans_lines = counter > counter_of(begin_of(block)); // too hard to predict for a branch
  counter[0] = counter[-spans_lines] = 0;
}

static inline bool has_foreign_counter(const struct header *block) {
  return end_of(block) % LINE == 0 && runtime.sums_past_end;
}

// That counter is a live neighbour's, or is stale.
static inline void exclude_next_counter(const struct header *block, bool is_large) {
  u64 *next = counter_of(end_of(block));
  if (!LOAD(*next)) return; // then that memory may not even be mapped
  if (!is_large && is_live_block((const struct header *)end_of(block)))
    next[-1] -= LOAD(*next); // read again: a new neighbour is cleared before it is tagged
  else
    *next = 0;
}

// Neighbours share a cache line of pins. The regions of the size classes are set apart.
static inline bool *pin_of(u64 address) {
  enum { REGION_SHIFT = 35, PINS_FOR_REGION = PINS / 64 };
  return &pins[(address / LINE + (address >> REGION_SHIFT) * PINS_FOR_REGION) % PINS];
}

static inline bool try_pin(u64 address) {
  return !__atomic_exchange_n(pin_of(address), true, __ATOMIC_ACQUIRE);
}

static inline void pin(u64 address) {
  if (!try_pin(address)) wait_for_pin(address);
}

static inline void unpin(u64 address) { STORE(*pin_of(address), false); }

static inline void pin_next_counter(const struct header *block) {
  pin(end_of(block));
  pinned_address = end_of(block);
}

// The freed block's last counter may be below zero, and nobody else must come upon that.
static inline void unpin_counter(void) {
  if (!pinned_address) return;
  counter_of(pinned_address)[-1] = 0;
  unpin(pinned_address);
  pinned_address = 0;
}

// The sum of the block before it may include this one's first counter.
static inline bool lends_counter(const struct header *block) {
  return (u64)block % LINE == 0 && runtime.sums_past_end;
}
