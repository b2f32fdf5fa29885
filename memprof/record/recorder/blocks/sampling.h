// Record only some blocks. One of `size` bytes is chosen with probability size / sample_size, and
// then stands for sample_size / size blocks. So every sum is an unbiased estimate.
#pragma once
#include "blocks/block_map.h"
#include "file/options.h"

enum { FILTER_BITS = 16 };

// For each hash of an address, the number of chosen blocks. Most frees look no further.
INTERNAL u8 sample_filter[1 << FILTER_BITS];

void seed_sampling(void);
void count_in_filter(u64 address, int change);
u64 sampled_weight(const struct block *block);

HOT u8 *filter_cell(u64 address) {
  return &sample_filter[address * GOLDEN_RATIO >> (64 - FILTER_BITS)];
}

HOT bool is_chosen(u64 size) {
  if (UNLIKELY(!thread.random)) seed_sampling();
  thread.random = thread.random * 6364136223846793005 + 1442695040888963407;
  return (u64)((unsigned __int128)thread.random * options.sample_size >> 64) < larger(size, 1);
}

// How many blocks this one stands for.
HOT u64 weight_of(const struct block *block) {
  return LIKELY(block->size >= options.sample_size) ? 1 : sampled_weight(block);
}
