// Record each block as it comes and goes. The callers have set `thread.is_busy`.
#pragma once
#include "blocks/block_map.h"
#include "stacks/unwind.h"

INTERNAL struct block_map heap_blocks;

void record_allocation(const struct frame *caller, void *address, u64 size);
void record_free(void *address); // before the allocator has the block back

// A resize is one step, so the peak never holds both blocks. The old block leaves the map before
// the allocator is called, since another thread may get its address at once.
struct block begin_resize(void *address); // its size is 0 if the block is not known
void cancel_resize(const struct block *old);
// `address` is null if there is no new block to record.
void finish_resize(const struct block *old, struct origin origin, void *address, u64 size);

struct origin origin_of(const struct frame *caller);
