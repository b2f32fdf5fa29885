// The counters that clang's inline instrumentation increments. Their layout is LLVM's public ABI.
#pragma once
#include "system/base.h"

enum { LINE = 64, CELL = 8, CELL_LIMIT = 255 };

INTERNAL struct shadow {
  u64 start;
  // 0: a u64 for each line. Else a u8 for each cell, which stops at CELL_LIMIT, as in a build with
  // -memprof-histogram. Its position is that of the cell's address under this mask.
  u64 cell_mask;
} shadow;

HOT u64 *line_counter(u64 address) { return (u64 *)shadow.start + address / LINE; }
HOT u8 *cell_counter(u64 address) {
  return (u8 *)shadow.start + (address & shadow.cell_mask) / CELL;
}

void count_in_cell_counters(u64 address, u64 size);

// Counts one access for each 8 bytes, as LLVM's runtime does.
HOT void count_in_shadow(u64 address, u64 size) {
  if (UNLIKELY(!size)) return; // the address may then be anything
  if (UNLIKELY(shadow.cell_mask)) {
    count_in_cell_counters(address, size);
    return;
  }
  u64 *counter = line_counter(address);
  u64 left = (size + CELL - 1) / CELL;
  for (u64 room = (LINE - address % LINE + CELL - 1) / CELL; left > room; room = LINE / CELL) {
    *counter++ += room;
    left -= room;
  }
  *counter += left;
}

// The counters of a block.
struct range counters_of(u64 address, u64 size);
void clear_shadow(u64 address, u64 size);
u64 sum_shadow(u64 address, u64 size);

// Finds out which layout the program's own copy of LLVM's runtime uses, by seeing what its
// allocator clears. Returns false if it is none that is known.
bool learn_llvm_layout(void *(*allocate)(size_t), void (*release)(void *));
