#include "blocks/block_map.h"

// Steps are small, so a table is mostly full. 86 and 171 blocks of 48 and 24 bytes fill a page.
static const u16 CAPACITIES[TABLE_GRADES] = {
    1,   2,   4,   6,   9,   13,  16,  22,  26,  32,  37,  43,   52,   64,   74,   86,
    103, 128, 147, 171, 208, 256, 320, 384, 448, 512, 768, 1024, 1536, 2048, 3072, PAGE};

enum { WORDS_IN_PAGE = PAGE / sizeof(u64), LOWEST_ADDRESS = 1 << 16 };

// At the fork, another thread may have been changing the free lists.
void begin_block_map(struct block_map *map) {
  fill_bytes(&map->lock, 0, sizeof *map - offsetof(struct block_map, lock));
}

u64 *add_directory_leaf(struct block_map *map, u64 address) {
  if (address >> ADDRESS_BITS || !take_lock(&map->lock)) return NULL;
  u64 number = address >> (PAGE_BITS + LEAF_BITS);
  map->is_touched[number / WORDS_IN_PAGE] = true;
  u64 start = larger(number << (PAGE_BITS + LEAF_BITS), LOWEST_ADDRESS);
  map->extent = (struct range){map->extent.end ? smaller(map->extent.start, start) : start,
                               larger(map->extent.end, (number + 1) << (PAGE_BITS + LEAF_BITS))};
  if (!map->leaves[number])
    STORE(map->leaves[number], map_memory(sizeof(struct directory_leaf), INHERITED));
  unlock(&map->lock);
  return directory_word(map, address);
}

bool wait_for_page(u64 *word) {
  for (u32 attempts = 0; !try_lock_page(word);) {
    u64 seen = LOAD(*word);
    u64 mark = seen >> LOCK_SHIFT << LOCK_SHIFT;
    // A thread of the parent was changing this table at the fork, so its blocks are given up.
    if (mark && mark != lock_mark())
      __atomic_compare_exchange_n(word, &seen, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (!keep_waiting(&attempts)) return false;
  }
  return true;
}

static struct page_table **next_free(struct page_table *table) {
  return (struct page_table **)table;
}

static void free_table(struct block_map *map, struct page_table *table) {
  struct page_table **list = &map->free_tables[table->grade];
  *next_free(table) = *list;
  *list = table;
}

static struct page_table *new_table(struct block_map *map, u8 grade) {
  u16 capacity = CAPACITIES[grade];
  struct page_table *table = map->free_tables[grade];
  if (table)
    map->free_tables[grade] = *next_free(table);
  else
    table = take_from_arena(&map->arena,
                            sizeof *table + capacity * (sizeof(u16) + sizeof(struct block_entry)),
                            INHERITED);
  if (table) *table = (struct page_table){.capacity = capacity, .grade = grade};
  return table;
}

struct page_table *grow_page_table(struct block_map *map, u64 address, struct page_table *table) {
  if (!take_lock(&map->lock)) return NULL;
  struct page_table *grown = new_table(map, table ? table->grade + 1 : 0);
  if (grown && table) {
    struct page_table head = *table;
    head.capacity = grown->capacity;
    head.grade = grown->grade;
    *grown = head;
    for (u32 at = 0; at < head.count; at++) {
      grown->offsets[at] = table->offsets[at];
      entries_of(grown)[at] = entries_of(table)[at];
    }
    free_table(map, table);
  } else {
    struct directory_leaf *leaf = map->leaves[address >> (PAGE_BITS + LEAF_BITS)];
    leaf->is_touched[(address >> PAGE_BITS) % (1U << LEAF_BITS) / WORDS_IN_PAGE] = true;
  }
  unlock(&map->lock);
  return grown;
}

void note_idle_page(struct block_map *map, u64 *word) {
  if (!take_lock(&map->lock)) return;
  u64 **place = &map->idle_pages[map->next_idle++ % IDLE_PAGES];
  u64 *oldest = *place;
  *place = word;
  unlock(&map->lock);
  if (!oldest || !wait_for_page(oldest)) return;
  struct page_table *table = table_in(*oldest);
  if (table) table->is_idle = false;
  if (table && !table->count && take_lock(&map->lock)) {
    free_table(map, table);
    unlock(&map->lock);
    table = NULL;
  }
  release_page(oldest, table);
}

static void visit_leaf(struct directory_leaf *leaf, u64 start,
                       void (*visit)(const struct block *, void *), void *data) {
  for (u64 page = 0; page < 1U << LEAF_BITS; page++) {
    u64 *word = &leaf->words[page];
    if (!leaf->is_touched[page / WORDS_IN_PAGE]) {
      page += WORDS_IN_PAGE - 1;
    } else if (LOAD(*word) && wait_for_page(word)) {
      struct page_table *table = table_in(*word);
      for (u32 at = 0; table && at < table->count; at++) {
        struct block block = block_at(table, at, start + page * PAGE + table->offsets[at]);
        visit(&block, data);
      }
      release_page(word, table);
    }
  }
}

void for_each_block(struct block_map *map, void (*visit)(const struct block *, void *),
                    void *data) {
  for (u64 number = 0; number < COUNT_OF(map->leaves); number++) {
    if (!map->is_touched[number / WORDS_IN_PAGE])
      number += WORDS_IN_PAGE - 1;
    else if (LOAD(map->leaves[number]))
      visit_leaf(map->leaves[number], number << (PAGE_BITS + LEAF_BITS), visit, data);
  }
}
