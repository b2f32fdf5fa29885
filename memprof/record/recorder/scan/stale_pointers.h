// A new block still has the pointers of earlier ones at its address, until the program writes over
// them. They would hide leaks and pose as holders, so they are cleared. Other bytes are left alone.
#pragma once
#include "blocks/blocks.h"

// Reading a block takes time, so large ones are paid for by the calls before them.
enum { ALWAYS_CLEARED = 256, NEVER_CLEARED = 128 << 10, MOST_CLEARING_DEBT = 8 << 20 };

HOT void clear_stale_pointers(void *block, u64 size) {
  thread.clearing_debt -= (u32)smaller(thread.clearing_debt, ALWAYS_CLEARED);
  if (size > ALWAYS_CLEARED) {
    if (size >= NEVER_CLEARED || thread.clearing_debt + size > MOST_CLEARING_DEBT) return;
    thread.clearing_debt += (u32)size;
  }
  struct range heap = heap_blocks.extent;
  u64 unwanted = 0; // takes the other stores: a branch would mispredict, and a page must stay clean
  u64 count = size / sizeof(u64);
  for (u64 *word = block; word < (u64 *)block + count; word++) {
    u64 *place = is_in_range(heap, *word) ? word : &unwanted;
    __asm__("" : "+r"(place));
    *(volatile u64 *)place = 0;
  }
}
