// The lifetimes of a context's blocks, as LLVM's MIB counts them.
#pragma once
#include "blocks/block_map.h"

// Lanes read the clock at different moments, so a death can seem to come just before the birth.
HOT u32 lifetime_of(const struct block *block, u32 now) {
  return block->birth - now - 1 < 1000 ? 0 : now - block->birth;
}

// Adds `weight` blocks like this one, which end now on this CPU.
HOT void add_lifetime(struct lifetimes *sums, const struct block *block, u64 weight, u32 now,
                      u32 cpu) {
  u32 lifetime = lifetime_of(block, now);
  u64 compared = sums->count ? weight : 0; // with the block that ended before it
  sums->shortest = sums->count ? (u32)smaller(sums->shortest, lifetime) : lifetime;
  sums->longest = (u32)larger(sums->longest, lifetime);
  sums->total += weight * lifetime;
  sums->migrations += weight * (block->cpu != cpu);
  sums->overlaps += compared * (block->birth < sums->last_death);
  sums->same_alloc_cpu += compared * (block->cpu == sums->last_alloc_cpu);
  sums->same_dealloc_cpu += compared * (cpu == sums->last_dealloc_cpu);
  sums->last_birth = block->birth;
  sums->last_death = now;
  sums->last_alloc_cpu = block->cpu;
  sums->last_dealloc_cpu = cpu;
  sums->count += weight;
}

void begin_lifetimes(void); // once the process has its file

// Writes the lifetimes that the blocks of this map would have if they were freed now.
void write_live_lifetimes(struct block_map *map, u64 now);
