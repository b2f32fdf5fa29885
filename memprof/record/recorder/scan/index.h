// Find the live block that an address points into. Blocks are numbered in the order of addresses.
// It takes 4 bytes a block, since it is built in the program's own memory at every exit.
#pragma once
#include "scan/target.h"

struct indexed_block {
  u64 address, size;
  u32 number;
};

// The blocks that start in one page.
struct indexed_page {
  u64 address;
  u64 last_size; // only the last block can be larger than the page
  u32 first, count;
};

INTERNAL struct block_index {
  struct list pages;
  struct range extent; // of all blocks
  u32 block_count;
} block_index;

void build_index(void);
struct indexed_block block_of_page(const struct indexed_page *page, u32 position);
bool search_index(u64 address, struct indexed_block *block);

// Starts to load what searches for these addresses will read. `bytes` has a byte for each block.
void prefetch_searches(const u64 *addresses, u32 count, const u8 *bytes);

// Programs keep tags in the top 16 bits of a pointer.
HOT u64 without_tag(u64 word) { return word << 16 >> 16; }

HOT bool find_block(u64 address, struct indexed_block *block) {
  return is_in_range(block_index.extent, address) && search_index(address, block);
}

#define FOR_EACH_INDEXED_PAGE(page)                                                                \
  for (const struct indexed_page *(page) = ITEMS(block_index.pages, struct indexed_page);          \
       (const char *)(page) < block_index.pages.items + block_index.pages.size; (page)++)
