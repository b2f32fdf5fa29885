// Ranges of addresses, each with the party that mapped it.
#pragma once
#include "system/base.h"

enum mapper { BY_NOBODY, BY_PROGRAM, BY_ALLOCATOR, BY_RECORDER };

struct region {
  u64 start, end;
  u32 mapper;
  u32 context; // of the program's call
};

// Regions are kept highest first, because the kernel maps downwards. Returns the position of the
// first one that starts at or below the address, or `count`.
static inline u64 first_region_from(const struct region *regions, u64 count, u64 address) {
  u64 low = 0;
  while (low < count) {
    u64 middle = (low + count) / 2;
    if (regions[middle].start > address)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}
