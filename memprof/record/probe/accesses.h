// Make a block's access count its own.
//
// The runtime has a 64-bit counter for each 64 bytes, or in a histogram build a byte for each 8.
// It does not clear all of a new block's, and before clang 23 its sum includes that of the byte
// past the end.
#pragma once
#include "probe.h"

enum { LINE = 64, CELL = 8, PINS = 1 << 18 };

// From the free hook until the runtime has summed a block, the counter past its end is pinned: if
// the neighbour were freed and its counter cleared meanwhile, the sum could fall below zero.
extern bool pins[PINS];
extern PER_THREAD u64 pinned_address; // 0 if this thread has no pin

u64 sum_accesses(const struct header *block);
void wait_for_pin(const struct header *block);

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
  *counter_of(last) = 0;
  if (counter_of(last) > counter_of(begin_of(block))) *counter_of(last - LINE) = 0;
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

static inline void pin_next_counter(const struct header *block) {
  pinned_address = end_of(block);
  STORE(*pin_of(pinned_address), true);
}

// The freed block's last counter may be below zero, and nobody else must come upon that.
static inline void unpin_counter(void) {
  if (!pinned_address) return;
  counter_of(pinned_address)[-1] = 0;
  STORE(*pin_of(pinned_address), false);
  pinned_address = 0;
}

static inline bool is_pinned(const struct header *block) {
  return runtime.sums_past_end && (u64)block % LINE == 0 && LOAD(*pin_of((u64)block));
}
