// Blocks that have a mapping of their own. The runtime finds one only through a marker at the
// mapping's start, which it gives to aligned blocks alone.
//
// While the program runs, the marker lies over the block's own header, so that malloc_usable_size
// works. A dump needs that header, and then finds it through a marker in a small stand-in.
#include "probe.h"

// It lies in the unused bytes before its block's header.
struct entry {
  struct entry *next, *previous;
  struct header *block;
  struct origin origin;
  struct header *stand_in;
};

// Another thread may fork at any moment, so each marked block can always be reached by `next`.
static struct entry list;

static struct entry *entry_of(const struct header *block) {
  u64 in_page = (u64)block % PAGE;
  bool has_room = in_page >= sizeof(struct marker) + sizeof(struct entry);
  return (struct entry *)((u64)block - (has_room ? 0 : in_page)) - 1;
}

static void mark(struct entry *entry) {
  if (!entry->origin.is_aligned) entry->block->marker = (struct marker){MARKER_MAGIC, entry->block};
}

void list_large_block(struct header *block) {
  struct entry *entry = entry_of(block);
  *entry = (struct entry){list.next, &list, block, block->origin, NULL};
  if (list.next) list.next->previous = entry;
  STORE(list.next, entry);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  mark(entry);
}

void unlist_large_block(struct header *block) {
  struct entry *entry = entry_of(block);
  block->origin = entry->origin;
  if (entry->stand_in) entry->stand_in->marker.magic = 0;
  if (process.is_abandoned) return; // there is no lock, and nobody will read the list
  STORE(entry->previous->next, entry->next);
  if (entry->next) entry->next->previous = entry->previous;
}

void mend_large_block_list(void) {
  if (process.is_abandoned) return;
  for (struct entry *entry = &list; entry->next; entry = entry->next)
    if (entry->next->previous != entry) entry->next->previous = entry;
}

// The stand-ins come from malloc, so the hooks must be off for this thread.
void reveal_large_blocks(void) {
  for (struct entry *entry = list.next; entry; entry = entry->next) {
    entry->block->origin = entry->origin;
    if (entry->origin.is_aligned) continue;
    entry->stand_in = new_block(1);
    entry->stand_in->size = 0; // no block, once the marker is gone
    entry->stand_in->marker = (struct marker){MARKER_MAGIC, entry->block};
  }
}

void mark_large_blocks(void) {
  for (struct entry *entry = list.next; entry; entry = entry->next) {
    if (entry->stand_in) entry->stand_in->marker.magic = 0;
    entry->stand_in = NULL;
    mark(entry);
  }
}

void for_each_large_block(void (*visit)(struct header *)) {
  for (struct entry *entry = list.next; entry; entry = entry->next) visit(entry->block);
}
