// Growing arrays for a scan. A scan runs in a process of its own, which exits if there is no room.
#pragma once
#include "system/base.h"

// Keep each in static memory.
struct list {
  char *items;
  u64 size, capacity; // in bytes
};

#define ITEMS(list, type) ((type *)(list).items)
#define LENGTH(list, type) ((list).size / sizeof(type))
#define PUSH(list, type, ...) (*(type *)extend_list(&(list), sizeof(type)) = (type){__VA_ARGS__})

__attribute__((noreturn)) void abandon_scan(void);
void grow_list(struct list *list, u64 size);

// Returns room for `size` more bytes, which are zero unless the list was longer before.
HOT void *extend_list(struct list *list, u64 size) {
  if (UNLIKELY(list->size + size > list->capacity)) grow_list(list, list->size + size);
  list->size += size;
  return list->items + list->size - size;
}

void for_each_list(void (*visit)(struct range memory));
void release_lists(void);
void forget_lists(void); // a forked child has its parent's lists, but not their memory
