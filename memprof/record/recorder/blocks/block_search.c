#include "blocks/block_search.h"

// How many pages one page of the root, one leaf, and one page of a leaf cover.
enum { WORD_PAGES = PAGE / sizeof(u64), LEAF_PAGES = 1 << LEAF_BITS };
static const u64 ROOT_PAGES = (u64)WORD_PAGES * LEAF_PAGES;
static const u64 ALL_PAGES = 1UL << (ADDRESS_BITS - PAGE_BITS);

// Returns the directory's word of a page that has a table. Else returns null, and sets `*gap` to
// the length of the aligned run of pages around this one that has none.
HOT u64 *used_word(struct block_map *map, u64 page, u64 *gap) {
  *gap = ROOT_PAGES;
  if (!map->is_touched[page / ROOT_PAGES]) return NULL;
  *gap = LEAF_PAGES;
  struct directory_leaf *leaf = LOAD(map->leaves[page / LEAF_PAGES]);
  if (!leaf) return NULL;
  *gap = WORD_PAGES;
  if (!leaf->is_touched[page % LEAF_PAGES / WORD_PAGES]) return NULL;
  *gap = 1;
  u64 *word = &leaf->words[page % LEAF_PAGES];
  return LOAD(*word) ? word : NULL;
}

u32 blocks_of_next_page(struct block_map *map, u64 *address, struct block *blocks) {
  for (u64 page = *address / PAGE, gap = 1; page < ALL_PAGES; page = (page | (gap - 1)) + 1) {
    u64 *word = used_word(map, page, &gap);
    if (!word) continue;
    if (!wait_for_page(word)) return 0;
    struct page_table *table = table_in(*word);
    u32 count = table ? table->count : 0;
    for (u32 at = 0; at < count; at++)
      blocks[at] = block_at(table, at, page * PAGE + table->offsets[at]);
    release_page(word, table);
    *address = (page + 1) * PAGE;
    if (count) return count;
  }
  return 0;
}

// `limit` may lie beyond the page.
static bool last_in_page(u64 *word, u64 start, u64 limit, struct block *found) {
  if (!wait_for_page(word)) return false;
  struct page_table *table = table_in(*word);
  u32 count = table ? table->count : 0;
  u32 best = count;
  for (u32 at = 0; at < count; at++)
    if (start + table->offsets[at] <= limit &&
        (best == count || table->offsets[at] > table->offsets[best]))
      best = at;
  if (best < count) *found = block_at(table, best, start + table->offsets[best]);
  release_page(word, table);
  return best < count;
}

bool block_at_or_before(struct block_map *map, u64 address, u64 reach, struct block *found) {
  u64 lowest = address - smaller(reach, address);
  u64 gap = 1;
  for (u64 page = smaller(address / PAGE, ALL_PAGES - 1); page < ALL_PAGES && page >= lowest / PAGE;
       page = (page & -gap) - 1) {
    u64 *word = used_word(map, page, &gap);
    if (word && last_in_page(word, page * PAGE, address, found)) return found->address >= lowest;
  }
  return false;
}
