// What every wrapper of an allocator's function does around the real call.
#pragma once
#include "accesses/accesses.h"
#include "blocks/blocks.h"
#include "blocks/padding.h"
#include "blocks/sampling.h"
#include "entry/recording.h"
#include "scan/scanning.h"
#include "scan/stale_pointers.h"

// Where the allocator's code is, unless it is libc's, and the recorder's.
INTERNAL struct range allocator_code, recorder_code;

// Whether the allocator made this call itself, on behalf of one that a wrapper is handling.
HOT bool is_nested(u64 return_address) {
  return thread.is_busy ||
         (UNLIKELY(thread.is_in_new) && (is_in_range(allocator_code, return_address) ||
                                         is_in_range(recorder_code, return_address)));
}

HOT bool wants_block(enum mode mode, size_t size) {
  return mode == RECORDING || (mode == SAMPLING && is_chosen(size));
}

HOT bool may_know_block(enum mode mode, const void *block) {
  return block && (mode == RECORDING || (mode == SAMPLING && *filter_cell((u64)block)));
}

HOT void set_busy(bool is_busy) {
  COMPILER_BARRIER();
  thread.is_busy = is_busy;
  COMPILER_BARRIER();
}

// Call it after `set_busy(true)` and the real function.
HOT void *after_allocation(struct frame caller, void *block, size_t size) {
  before_change(NULL, block);
  if (LIKELY(block)) record_allocation(&caller, block, size);
  set_busy(false);
  return block;
}

// The same for a block that the allocator has not filled.
HOT void *after_plain_allocation(struct frame caller, void *block, size_t size) {
  if (LIKELY(block && !options.sample_size)) clear_stale_pointers(block, size);
  return after_allocation(caller, block, size);
}

// A free is recorded even inside the allocator: it must not be missed, and is harmless twice.
HOT void before_free(enum mode mode, void *block) {
  if (!may_know_block(mode, block)) return;
  if (!thread.is_busy) before_change(block, NULL);
  record_free(block);
}

struct resize {
  struct block old;
  bool is_wanted; // the new block
  u32 *count;     // for `leave_resize`
};

HOT struct resize before_resize(enum mode mode, void *block, bool is_wanted) {
  set_busy(true);
  before_change(NULL, NULL);
  u32 *count = enter_resize();
  return (struct resize){may_know_block(mode, block) ? begin_resize(block) : (struct block){0},
                         is_wanted, count};
}

// A null result means failure, unless the call asked for 0 bytes and so freed the block.
HOT void *after_resize(const struct resize *resize, struct frame caller, void *block, size_t size) {
  bool is_recorded = block && resize->is_wanted;
  prefetch_block(&heap_blocks, (u64)block);
  u64 kept = round_up(resize->old.size, sizeof(u64));
  if (is_recorded && kept && size > kept && !uses_spare_bytes && !options.sample_size)
    clear_stale_pointers((char *)block + kept, size - kept);
  if (!block && size)
    cancel_resize(&resize->old);
  else if (!resize->old.size && is_recorded)
    record_allocation(&caller, block, size);
  else if (resize->old.size)
    finish_resize(&resize->old, is_recorded ? origin_of(&caller) : (struct origin){0, 0},
                  is_recorded ? block : NULL, size);
  leave_resize(resize->count);
  set_busy(false);
  return block;
}
