// A map from the address of each live block to its size, context and birth, in 12 bytes a block.
//
// A two-level directory has a word for each page, which points to a table of the blocks that start
// in that page. The word's top byte is the table's lock, and below that is a hint of its capacity.
// Blocks in one map must not overlap. memprof/record/live_blocks.py reads these structures from
// outside the process.
#pragma once
#include "file/memory.h"
#include "file/process.h"

enum {
  LEAF_BITS = 18,
  ROOT_BITS = ADDRESS_BITS - PAGE_BITS - LEAF_BITS,
  LOCK_SHIFT = 56,
  LARGEST_HINT = (1 << (LOCK_SHIFT - ADDRESS_BITS)) - 1,
  LARGE_BLOCK = 0xffff,
  CPU_MASK = 0xff,
  IDLE_PAGES = 64,
  TABLE_GRADES = 32,
};

struct block {
  u64 address, size;
  u32 context; // below the header's `first_context` if a parent process made the block
  u32 birth;   // in ms
  u32 cpu;
};

struct __attribute__((packed, aligned(2))) block_entry {
  u32 context_and_cpu; // the cpu is in the top byte
  u32 birth;
  u16 size; // LARGE_BLOCK: the table has it. No other block can start after such a one in its page
};

struct page_table {
  u16 count, capacity;
  u8 grade;
  bool is_idle; // it is among the map's `idle_pages`
  u16 large_size_high;
  u32 large_size_low;
  u16 offsets[]; // `capacity` of them, in no order, and then as many entries
};

struct directory_leaf {
  u64 words[1 << LEAF_BITS];
  u8 is_touched[(sizeof(u64) << LEAF_BITS) / PAGE]; // for each page of `words`
};

// All zero at first.
struct block_map {
  struct directory_leaf *leaves[1 << ROOT_BITS];
  u8 is_touched[(sizeof(void *) << ROOT_BITS) / PAGE]; // for each page of `leaves`
  struct range extent;                                 // of the addresses that have leaves
  u32 lock;                                            // on what follows
  struct arena arena;
  struct page_table *free_tables[TABLE_GRADES];
  // Tables are freed a while after they become empty, as most are soon used again.
  u64 *idle_pages[IDLE_PAGES];
  u32 next_idle;
};

void begin_block_map(struct block_map *map); // in each process. A child keeps its parent's blocks

// Calls `visit` for each block, under the lock of its page.
void for_each_block(struct block_map *map, void (*visit)(const struct block *, void *), void *data);

// The slow parts of the functions below.
u64 *add_directory_leaf(struct block_map *map, u64 address);
bool wait_for_page(u64 *word);
struct page_table *grow_page_table(struct block_map *map, u64 address, struct page_table *table);
void note_idle_page(struct block_map *map, u64 *word);

HOT u64 *directory_word(struct block_map *map, u64 address) {
  if (UNLIKELY(address >> ADDRESS_BITS)) return NULL;
  struct directory_leaf *leaf = LOAD(map->leaves[address >> (PAGE_BITS + LEAF_BITS)]);
  return leaf ? &leaf->words[(address >> PAGE_BITS) % (1U << LEAF_BITS)] : NULL;
}

// A lock is marked with the generation of its process, so a child can tell those of dead threads.
HOT u64 lock_mark(void) { return (u64)(u8)(generation << 1 | 1) << LOCK_SHIFT; }

HOT bool try_lock_page(u64 *word) { // NOLINT(readability-non-const-parameter): it is written
  u64 seen = LOAD(*word);
  return !(seen >> LOCK_SHIFT) &&
         (is_single_threaded() ||
          __atomic_compare_exchange_n(word, &seen, seen | lock_mark(), false, __ATOMIC_ACQUIRE,
                                      __ATOMIC_RELAXED));
}

HOT struct page_table *table_in(u64 word) {
  return (struct page_table *)(word % (1UL << ADDRESS_BITS));
}

// Stores the table in its word, and so unlocks the page.
HOT void release_page(u64 *word, const struct page_table *table) { // NOLINT: `word` is written
  u64 hint = table ? smaller(table->capacity, LARGEST_HINT) : 0;
  STORE(*word, hint << ADDRESS_BITS | (u64)table);
}

// Starts to load the lines that a look-up will probably need, so that their cache misses overlap.
// Allocators fill a page in the order of its addresses, so a block's place can be guessed.
HOT void prefetch_block(struct block_map *map, u64 address) {
  const u64 *word = directory_word(map, address);
  u64 seen = word ? LOAD(*word) : 0;
  u64 capacity = seen >> ADDRESS_BITS & LARGEST_HINT;
  u64 position = address % PAGE * capacity / PAGE;
  u64 offsets = (u64)table_in(seen) + sizeof(struct page_table);
  __builtin_prefetch(table_in(seen), 1);
  __builtin_prefetch((const void *)(offsets + position * sizeof(u16)), 1);
  __builtin_prefetch(
      (const void *)(offsets + capacity * sizeof(u16) + position * sizeof(struct block_entry)), 1);
}

HOT struct block_entry *entries_of(struct page_table *table) {
  return (struct block_entry *)(table->offsets + table->capacity);
}

HOT struct block block_at(struct page_table *table, u32 position, u64 address) {
  struct block_entry entry = entries_of(table)[position];
  u64 size = UNLIKELY(entry.size == LARGE_BLOCK)
                 ? (u64)table->large_size_high << 32 | table->large_size_low
                 : entry.size;
  return (struct block){address, size, entry.context_and_cpu % (1U << CONTEXT_BITS), entry.birth,
                        entry.context_and_cpu >> CONTEXT_BITS};
}

// Returns false if there was no room. If the map still had a block at this address, whose free
// was not seen, it goes to `replaced`. Else `replaced->size` is 0.
HOT bool insert_block(struct block_map *map, const struct block *block, struct block *replaced) {
  u64 *word = directory_word(map, block->address);
  replaced->size = 0;
  if (UNLIKELY(!word)) word = add_directory_leaf(map, block->address);
  if (UNLIKELY(!word) || (UNLIKELY(!try_lock_page(word)) && !wait_for_page(word))) return false;
  struct page_table *table = table_in(*word);
  u16 offset = block->address % PAGE;
  u32 count = table ? table->count : 0;
  u32 position = table ? find_key(table->offsets, count, offset) : 0;
  if (UNLIKELY(position < count)) {
    *replaced = block_at(table, position, block->address);
  } else {
    position = count++;
    if (UNLIKELY(!table || count > table->capacity))
      table = grow_page_table(map, block->address, table);
    if (UNLIKELY(!table)) {
      release_page(word, table_in(*word));
      return false;
    }
  }
  if (UNLIKELY(block->size >= LARGE_BLOCK)) {
    table->large_size_high = (u16)(block->size >> 32);
    table->large_size_low = (u32)block->size;
  }
  table->offsets[position] = offset;
  entries_of(table)[position] =
      (struct block_entry){block->context | block->cpu << CONTEXT_BITS, block->birth,
                           (u16)smaller(block->size, LARGE_BLOCK)};
  table->count = (u16)count;
  release_page(word, table);
  return true;
}

// Returns false if the map has no block at this address.
HOT bool remove_block(struct block_map *map, u64 address, struct block *block) {
  u64 *word = directory_word(map, address);
  if (UNLIKELY(!word || !LOAD(*word))) return false;
  if (UNLIKELY(!try_lock_page(word)) && !wait_for_page(word)) return false;
  struct page_table *table = table_in(*word);
  u32 count = table ? table->count : 0;
  u32 position = table ? find_key(table->offsets, count, address % PAGE) : 0;
  bool becomes_idle = false;
  if (LIKELY(position < count)) {
    u32 last = count - 1;
    *block = block_at(table, position, address);
    table->offsets[position] = table->offsets[last];
    entries_of(table)[position] = entries_of(table)[last];
    table->count = (u16)last;
    becomes_idle = !last && !table->is_idle;
    table->is_idle |= becomes_idle;
  }
  release_page(word, table);
  if (UNLIKELY(becomes_idle)) note_idle_page(map, word);
  return position < count;
}
