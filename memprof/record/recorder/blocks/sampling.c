#include "blocks/sampling.h"

u8 sample_filter[1 << FILTER_BITS];

void seed_sampling(void) { thread.random = mix(random_number(), thread_pointer()); }

// A cell that has reached its maximum stays there.
void count_in_filter(u64 address, int change) {
  u8 *cell = filter_cell(address);
  u8 seen = LOAD(*cell);
  while (seen != UINT8_MAX && !__atomic_compare_exchange_n(cell, &seen, (u8)(seen + change), true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

// The fraction is rounded up or down at random, but the same way at the block's birth and end.
u64 sampled_weight(const struct block *block) {
  u64 draw = mix(mix(process.header->token, block->address), block->birth) >> 16;
  return options.sample_size / block->size +
         (draw % block->size < options.sample_size % block->size);
}
