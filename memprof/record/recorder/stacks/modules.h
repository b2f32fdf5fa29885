// The modules that the process has had, each written to the file once.
#pragma once
#include "system/images.h"

enum { ALIAS_SHIFT = 48 };

struct module {
  struct module *next;
  struct range range;
  u64 identity; // a hash of its address, name and build id
  // If other modules had its addresses before, a number that is added to all its addresses in
  // the file, so that their frames stay apart. It is a multiple of 1 << ALIAS_SHIFT.
  u64 alias;
  u64 records_size;
  u64 records[]; // as in the file
};

INTERNAL u32 unload_count; // what was cached by address is stale once this has changed

void begin_modules(void);                                  // once the process has its file
const struct module *module_of(const struct image *image); // null if the recording has stopped
