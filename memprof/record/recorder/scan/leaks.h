// Find the live blocks that no root reaches.
#pragma once
#include "file/records.h"
#include "scan/target.h"

INTERNAL struct list found_leaks; // a `struct leak` for each context that has any

// Call it after `find_roots`, in a scan that shares the target's memory. `usable_size` is null
// unless the program may have used the bytes that the allocator added to its blocks.
void find_leaks(size_t (*usable_size)(void *));
