// In an instrumented process, the allocator is asked for some more bytes than the program wants, so
// that no two blocks share a counter. The program is never told of them.
#pragma once
#include "system/base.h"

INTERNAL size_t block_padding;
// Some blocks are older than the padding, as the recorder or the instrumented code came after them.
INTERNAL bool has_unpadded_blocks;

HOT size_t padded(size_t size) { return larger(size, size + block_padding); }

// What the program may use of a block, given what the allocator says.
size_t without_padding(void *block, size_t usable);
