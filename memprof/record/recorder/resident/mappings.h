// The private mappings that the program and its allocator have made, as they are now.
//
// The table works before the recording starts, as an allocator maps memory while it starts too.
// A forked child keeps its parent's.
#pragma once
#include "resident/regions.h"

// memprof/record/looks.py reads this from outside the process.
INTERNAL struct mappings {
  struct region *regions; // disjoint, highest first
  u64 count, capacity;
} mappings;

void begin_mappings(void); // in each process

// Splits, trims and joins regions so that this one's range is its mapper's, or nobody's.
void set_region(struct region region);

struct region region_at(u64 address); // all zero if there is none

// Copies the table if it has room. Returns its number of regions.
u64 copy_regions(struct region *copy, u64 capacity);

// Takes no lock, so other threads must be stopped.
void for_each_mapping(void (*visit)(const struct region *, void *), void *data);
