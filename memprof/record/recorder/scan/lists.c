#include "scan/lists.h"

#include "system/system.h"

#include <linux/mman.h>

enum { MOST_LISTS = 32, FIRST_CAPACITY = 1 << 16 };

static struct list *lists[MOST_LISTS];
static u32 list_count;

void abandon_scan(void) {
  for (;;) SYSTEM(exit_group, 1);
}

void grow_list(struct list *list, u64 size) {
  u64 capacity = round_up(larger(size + size / 2, FIRST_CAPACITY), PAGE);
  char *old = list->items;
  if (!old && list_count == MOST_LISTS) abandon_scan();
  if (!old) lists[list_count++] = list;
  list->items = NULL; // if the scan is killed now, nothing else must be unmapped in its place
  long address = old ? SYSTEM(mremap, old, list->capacity, capacity, MREMAP_MAYMOVE)
                     : SYSTEM(mmap, 0, capacity, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (address < 0) {
    list->items = old;
    abandon_scan();
  }
  SYSTEM(madvise, address, capacity, MADV_DONTFORK);
  SYSTEM(madvise, address, capacity, MADV_NOHUGEPAGE);
  list->capacity = capacity;
  list->items = (char *)address;
}

void for_each_list(void (*visit)(struct range memory)) {
  for (u32 at = 0; at < list_count; at++)
    if (lists[at]->items)
      visit((struct range){(u64)lists[at]->items, (u64)lists[at]->items + lists[at]->capacity});
}

static void unmap(struct range memory) { SYSTEM(munmap, memory.start, memory.end - memory.start); }

void release_lists(void) {
  for_each_list(unmap);
  forget_lists();
}

void forget_lists(void) {
  while (list_count) *lists[--list_count] = (struct list){0};
}
