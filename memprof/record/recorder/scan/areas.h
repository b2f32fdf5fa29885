// The mappings of the scanned process, from /proc/PID/smaps.
#pragma once
#include "scan/target.h"

enum area_kind {
  ANONYMOUS,
  MAIN_STACK,
  PROGRAM_BREAK,
  SHARED_MEMORY,
  FILE_DATA,
  FILE_CONSTANTS,
  CODE,
  OTHER
};

struct area {
  struct range range;
  u64 file_offset;
  u32 name;       // an offset in `area_names`
  u16 kind;       // an area_kind
  u16 is_written; // the process has written to it, so it may hold pointers
};

INTERNAL struct list areas, area_names;

void read_areas(void);
const struct area *area_at(u64 address); // null if there is none

#define FOR_EACH_AREA(each)                                                                        \
  for (const struct area *(each) = ITEMS(areas, struct area);                                      \
       (const char *)(each) < areas.items + areas.size; (each)++)
