// Access counts of blocks, in a process whose code is instrumented.
#pragma once
#include "accesses/cells.h"
#include "accesses/shadow.h"
#include "blocks/block_map.h"
#include "blocks/lanes.h"

INTERNAL bool counts_accesses;
INTERNAL bool counts_cells; // in cells.h's cells, besides the shadow memory

void begin_accesses(void);          // in each process, once it has its file
void set_counting_flags(u64 flags); // also for its children

// These are called in a lane, and only if `counts_accesses`. At a block's birth, its first `copied`
// bytes come from the block that it replaces.
void clear_accesses(const struct block *block, u64 copied);
// Just before its memory is freed or resized.
void tally_accesses(struct lane *lane, struct tally *tally, const struct block *block);

// Writes the accesses that the live blocks have had so far, and all histograms. The lanes are
// paused.
bool write_live_accesses(struct block_map *map, u64 now);

// The bytes of a live block whose counters are still 0.
u64 untouched_bytes(u64 address, u64 size);

HOT void count_read(const void *start, size_t size) {
  if (counts_cells)
    count_cells_read((u64)start, size);
  else
    count_in_shadow((u64)start, size);
}

HOT void count_write(const void *start, size_t size) { // after the bytes have changed
  if (counts_cells)
    count_cells_written((u64)start, size);
  else
    count_in_shadow((u64)start, size);
}
