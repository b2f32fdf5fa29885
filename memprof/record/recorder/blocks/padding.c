#include "blocks/padding.h"

#include "blocks/blocks.h"
#include "blocks/lanes.h"

size_t block_padding;
bool has_unpadded_blocks;

// 0 if the block is not known.
static u64 asked_size(u64 address) {
  u64 *word = directory_word(&heap_blocks, address);
  if (!word || !LOAD(*word) || (!try_lock_page(word) && !wait_for_page(word))) return 0;
  struct page_table *table = table_in(*word);
  u32 count = table ? table->count : 0;
  u32 position = table ? find_key(table->offsets, count, address % PAGE) : 0;
  u64 size = position < count ? block_at(table, position, address).size : 0;
  STORE(*word, (u64)table);
  return size;
}

size_t without_padding(void *block, size_t usable) {
  u64 asked = 0;
  if (block_padding && has_unpadded_blocks) {
    struct lane *lane = LOAD(process.mode) > PASSING ? enter_lane() : NULL;
    asked = lane ? asked_size((u64)block) : 0;
    if (lane) leave_lane(lane);
    if (!asked) return usable;
  }
  return larger(asked, usable - (usable >= block_padding ? block_padding : 0));
}
