// Find blocks of a map by their place. Other threads may change the map meanwhile.
#pragma once
#include "blocks/block_map.h"

// Copies the blocks of the first page at or after `*address` that has any, and moves `*address`
// past that page. `blocks` has room for PAGE of them. Returns their number, or 0 at the end.
u32 blocks_of_next_page(struct block_map *map, u64 *address, struct block *blocks);

// Finds the last block that starts at `address`, or at most `reach` bytes before it.
bool block_at_or_before(struct block_map *map, u64 address, u64 reach, struct block *found);
