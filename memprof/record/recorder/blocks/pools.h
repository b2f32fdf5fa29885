// The objects of a program's own allocator, which it reports through heaptrack's three functions.
//
// An object is counted like a block. If it lies in a block of the heap, its chunk, then its bytes
// move from the chunk's context to its own, and the heap's size stays the same.
#pragma once
#include "blocks/block_map.h"

INTERNAL bool has_pools; // the program has reported an object
INTERNAL struct block_map pool_objects;

void begin_pools(void); // in each process

// As heaptrack_api.h declares them. A program has weak references to them.
EXPORTED void heaptrack_malloc(void *object, size_t size);
EXPORTED void heaptrack_realloc(void *old, size_t size, void *object);
EXPORTED void heaptrack_free(void *object);

// Ends the objects in a block or in a range that is about to be freed. Call these in no lane.
void end_chunk(u64 address);
void end_pool_objects(struct range range);

// For `for_each_block`: once an object's accesses are counted, its chunk must not count them too.
void clear_object_accesses(const struct block *object, void *unused);
