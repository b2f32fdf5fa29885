// The recorder's private memory. Every mapping is listed in the file, and none is ever unmapped.
// A function that finds no room stops the recording, and returns null.
#pragma once
#include "system/base.h"

enum heritage { NOT_INHERITED, INHERITED }; // by a forked child

void begin_memory(void); // once the process has its file

void *map_memory(u64 size, enum heritage heritage);     // zeroed
void *try_map_memory(u64 size, enum heritage heritage); // the same, but the recording goes on

void list_own_memory(struct range range); // that was mapped elsewhere, and is inherited
void exclude_from_core(void *start, u64 size);

// Lets the kernel take the pages back. They stay mapped, and read as zero.
void clear_memory(void *start, u64 size);

const struct range *own_mappings(size_t *count);

// Hands out small pieces of larger mappings. Its user keeps other threads out.
struct arena {
  char *next, *end;
  u64 last_size;
};
void *take_from_arena(struct arena *arena, u64 size, enum heritage heritage); // zeroed
