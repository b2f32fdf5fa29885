// Walks the pages of a range that may hold anything but zeros. A huge block that is barely used, or
// that realloc grows in small steps, then costs little.
#pragma once
#include "system/base.h"

enum { PAGES_PER_LOOK = 128 };

struct used_pages {
  u64 next, end;
  u64 looked_from, looked_to;
  int is_swapping; // -1 until it has been asked
  u8 is_used[PAGES_PER_LOOK];
};

// Starts a walk over private anonymous memory.
void start_used_pages(struct used_pages *walk, struct range range);

// Gives the range's part of the next such page. Returns false if there is none.
bool next_used_page(struct used_pages *walk, struct range *part);

// Sets a range of the recorder's own memory to zero, and gives a long one's pages back.
void clear_range(u64 start, u64 end);
