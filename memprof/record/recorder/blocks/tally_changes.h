// Count the birth and the end of a block in a lane's tallies.
#pragma once
#include "blocks/lifetimes.h"
#include "blocks/peak.h"
#include "blocks/sampling.h"
#include "blocks/tallies.h"
#include "blocks/timeline.h"
#include "resident/look_times.h"

// A tally that has not changed since the latest peak or interval still has the figures of then.
HOT void prepare_change(struct lane *lane, struct tally *tally, u64 peak_size) {
  if (UNLIKELY(tally->peak_seen != peak_size)) {
    tally->peak_count = tally->live_count;
    tally->peak_size = tally->live_size;
    STORE(tally->peak_seen, peak_size);
  }
  if (UNLIKELY(tally->change_time < lane->interval_start) &&
      tally->live_size != tally->history_size)
    add_to_history(lane, tally);
  tally->change_time = lane->now;
}

// The tally that counts the end of this block. Null if the block is not this process's own.
HOT struct tally *tally_for_end(struct lane *lane, const struct block *block) {
  bool is_own = block->size && block->context >= process.header->first_context;
  return LIKELY(is_own) ? tally_of(lane, block->context) : NULL;
}

// Counts the end of one block, the birth of one, or both as one step. A null tally means none.
HOT void count(struct lane *lane, struct tally *ended, const struct block *old, struct tally *born,
               const struct block *made) {
  u64 old_weight = ended ? weight_of(old) : 0;
  u64 new_weight = born ? weight_of(made) : 0;
  u64 old_bytes = ended ? old_weight * old->size : 0;
  u64 new_bytes = born ? new_weight * made->size : 0;
  u64 peak_size = change_heap_size(lane, (i64)(new_bytes - old_bytes));
  note_heap_change(lane, (i64)(new_bytes - old_bytes));
  if (ended) {
    prepare_change(lane, ended, peak_size);
    ended->live_count -= (i64)old_weight;
    ended->live_size -= (i64)old_bytes;
    ended->live_births -= (i64)(old_weight * old->birth);
    add_lifetime(&ended->freed, old, old_weight, (u32)lane->now, current_cpu() & CPU_MASK);
  }
  if (born) {
    prepare_change(lane, born, peak_size);
    born->min_size = smaller(born->min_size, made->size);
    born->max_size = larger(born->max_size, made->size);
    born->total_size += new_bytes;
    born->alloc_count += new_weight;
    born->live_count += (i64)new_weight;
    born->live_size += (i64)new_bytes;
    born->live_births += (i64)(new_weight * made->birth);
  }
}
