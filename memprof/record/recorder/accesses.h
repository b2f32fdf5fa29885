// Access counts of blocks, in a process whose code is instrumented.
#pragma once
#include "block_map.h"
#include "lanes.h"

// Bytes added to each request, so that no two blocks share a counter. It is fixed at the start.
INTERNAL size_t block_padding;
INTERNAL bool counts_accesses;

void start_accesses(void); // once, before the first block
void begin_accesses(void); // in each process, once it has its file

// These are called in a lane, and only if `counts_accesses`.
void clear_accesses(const struct block *block); // at its birth
// Just before its memory is freed or resized.
void tally_accesses(struct lane *lane, struct tally *tally, const struct block *block);
