// The roots: all memory that the process has written, but for the allocator's, the recorder's and
// the dead parts of stacks. Whatever is not recognized is a root, so that no leak is false.
#pragma once
#include "resident/regions.h"
#include "scan/index.h"

void exclude_from_roots(struct range range);
void note_mapping(const struct region *region, void *unused); // of the program or its allocator

// Call it once the threads are listed. It also reads the areas and builds the index.
void find_roots(void);
void for_each_root(void (*visit)(struct span root));

// Whether a word of glibc's data points to the header of a free chunk, and not into the block
// before it, whose last 8 bytes are at the same address.
HOT bool is_chunk_pointer(u64 source, u64 address, const struct indexed_block *block) {
  return is_in_range(target.c_library, source) && address % 16 == 0 && address > block->address &&
         address + sizeof(u64) >= block->address + block->size;
}

struct thread_stack {
  struct range range;
  u64 thread_pointer; // 0 for the main stack
};
INTERNAL struct list thread_stacks; // of the threads that have not ended
