#include "scan/index.h"

enum { HINT_BITS = 20 };

struct entry {
  u16 offset, size;
};

struct block_index block_index;

static struct list entries;
static struct list hints; // for a hash of a page's address, the indexed page that was found for it

// The blocks of a page come in no order, and are sorted through a bitmap.
static struct {
  u64 address, last_size;
  u32 last_offset;
  u64 starts[PAGE / 64];
  u16 sizes[PAGE];
} gathered;

static void close_page(void) {
  u32 first = block_index.block_count;
  for (u32 word = 0; word < COUNT_OF(gathered.starts); word++)
    for (u64 *bits = &gathered.starts[word]; *bits; *bits &= *bits - 1) {
      u16 offset = (u16)(word * 64 + (u32)__builtin_ctzl(*bits));
      PUSH(entries, struct entry, offset, gathered.sizes[offset]);
      if (++block_index.block_count == UINT32_MAX) abandon_scan();
    }
  if (block_index.block_count == first) return;
  PUSH(block_index.pages, struct indexed_page, gathered.address, gathered.last_size, first,
       block_index.block_count - first);
  if (!first) block_index.extent.start = gathered.address;
  block_index.extent.end = gathered.address + gathered.last_offset + gathered.last_size + 1;
  gathered.last_offset = 0;
}

static void add_block(const struct block *block, void *unused) {
  (void)unused;
  u32 offset = block->address % PAGE;
  if (block->address - offset != gathered.address) close_page();
  gathered.address = block->address - offset;
  gathered.starts[offset / 64] |= 1UL << offset % 64;
  gathered.sizes[offset] = (u16)block->size;
  if (offset < gathered.last_offset) return;
  gathered.last_offset = offset;
  gathered.last_size = block->size;
}

void build_index(void) {
  block_index.extent = (struct range){0, 0};
  block_index.block_count = gathered.last_offset = 0;
  fill_bytes(gathered.starts, 0, sizeof gathered.starts);
  target.for_each_block(add_block, NULL);
  close_page();
  extend_list(&hints, sizeof(u32) << HINT_BITS);
}

struct indexed_block block_of_page(const struct indexed_page *page, u32 position) {
  struct entry entry = ITEMS(entries, struct entry)[page->first + position];
  u64 size = position + 1 == page->count ? page->last_size : entry.size;
  return (struct indexed_block){page->address + entry.offset, size, page->first + position};
}

static u32 *hint_for(u64 address) { return &ITEMS(hints, u32)[address / PAGE % (1U << HINT_BITS)]; }

// Each pass needs what the one before has asked for, so a pass's cache misses overlap.
void prefetch_searches(const u64 *addresses, u32 count, const u8 *bytes) {
  const struct indexed_page *pages = ITEMS(block_index.pages, struct indexed_page);
  for (u32 at = 0; at < count; at++) __builtin_prefetch(&pages[*hint_for(addresses[at])]);
  for (u32 at = 0; at < count; at++) {
    const struct indexed_page *page = &pages[*hint_for(addresses[at])];
    u64 number = page->first + addresses[at] % PAGE * page->count / PAGE;
    __builtin_prefetch(ITEMS(entries, struct entry) + page->first);
    __builtin_prefetch(ITEMS(entries, struct entry) + number);
    __builtin_prefetch(bytes + number);
  }
}

// The last indexed page at or below an address of the extent.
static const struct indexed_page *page_below(u64 address) {
  const struct indexed_page *pages = ITEMS(block_index.pages, struct indexed_page);
  u32 count = (u32)LENGTH(block_index.pages, struct indexed_page);
  u32 *hint = hint_for(address);
  u32 low = *hint;
  if (pages[low].address <= address && (low + 1 == count || address < pages[low + 1].address))
    return &pages[low];
  for (low = 0; count > 1; count -= count / 2)
    low += pages[low + count / 2].address <= address ? count / 2 : 0;
  *hint = low;
  return &pages[low];
}

// `new T[0]` points just past a block that holds only the count, 0.
static bool is_empty_array(const struct indexed_block *block) {
  u64 count = 1;
  return block->size == sizeof count && read_target(block->address, &count, sizeof count) && !count;
}

bool search_index(u64 address, struct indexed_block *block) {
  const struct indexed_page *page = page_below(address);
  const struct entry *own = ITEMS(entries, struct entry) + page->first;
  u64 offset = address - page->address;
  if (offset < own[0].offset) {
    if (!page->first) return false;
    page--;
    *block = block_of_page(page, page->count - 1);
  } else {
    u32 low = (u32)(offset % PAGE * page->count / PAGE); // right if the blocks have one size
    low += low + 1 < page->count && own[low + 1].offset <= offset;
    bool is_found =
        own[low].offset <= offset && (low + 1 == page->count || offset < own[low + 1].offset);
    if (!is_found) low = 0;
    for (u32 count = is_found ? 1 : page->count; count > 1; count -= count / 2)
      low += own[low + count / 2].offset <= offset ? count / 2 : 0;
    *block = block_of_page(page, low);
  }
  u64 distance = address - block->address;
  return distance < block->size || (distance == block->size && is_empty_array(block));
}
