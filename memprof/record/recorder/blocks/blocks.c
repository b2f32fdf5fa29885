#include "blocks/blocks.h"

#include "accesses/accesses.h"
#include "blocks/pools.h"
#include "blocks/tally_changes.h"
#include "stacks/contexts.h"

struct block_map heap_blocks;

// Code that bypasses the recorder has freed this block, and its address is in use again.
COLD static void count_unseen_free(struct lane *lane, struct block block) {
  if (options.sample_size) count_in_filter(block.address, -1);
  count(lane, tally_for_end(lane, &block), &block, NULL, NULL);
}

HOT bool put_in_map(struct lane *lane, const struct block *block, u64 copied) {
  struct block replaced;
  if (UNLIKELY(!insert_block(&heap_blocks, block, &replaced))) return false;
  if (UNLIKELY(replaced.size)) count_unseen_free(lane, replaced);
  if (UNLIKELY(options.sample_size)) count_in_filter(block->address, 1);
  if (counts_accesses) clear_accesses(block, copied);
  return true;
}

// Fills in `made` and puts it in the map. Returns its tally, or null if it cannot be recorded.
HOT struct tally *add_block(struct lane *lane, u32 context, void *address, u64 size, u64 copied,
                            struct block *made) {
  *made = (struct block){(u64)address, larger(size, 1), context, (u32)lane->now,
                         current_cpu() & CPU_MASK};
  struct tally *tally = LIKELY(context != NO_CONTEXT) ? tally_of(lane, context) : NULL;
  return LIKELY(tally && put_in_map(lane, made, copied)) ? tally : NULL;
}

// Takes a block out of the map. Returns its tally, or null if it is not this process's own.
HOT struct tally *take_block(struct lane *lane, void *address, struct block *old) {
  if (UNLIKELY(!remove_block(&heap_blocks, (u64)address, old))) return NULL;
  if (UNLIKELY(options.sample_size)) count_in_filter(old->address, -1);
  struct tally *tally = tally_for_end(lane, old);
  if (counts_accesses && tally) tally_accesses(lane, tally, old);
  return tally;
}

void record_allocation(const struct frame *caller, void *address, u64 size) {
  prefetch_block(&heap_blocks, (u64)address);
  struct lane *lane = enter_lane();
  if (UNLIKELY(!lane)) return;
  struct block made;
  advance_clock(lane);
  u32 context = find_origin(&lane->unwinder, caller).context;
  struct tally *tally = add_block(lane, context, address, size, 0, &made);
  if (LIKELY(tally)) count(lane, NULL, NULL, tally, &made);
  leave_lane_and_look(lane, NULL);
}

void record_free(void *address) {
  if (UNLIKELY(has_pools)) end_chunk((u64)address);
  prefetch_block(&heap_blocks, (u64)address);
  struct lane *lane = enter_lane();
  if (UNLIKELY(!lane)) return;
  struct block old;
  advance_clock(lane);
  struct tally *tally = take_block(lane, address, &old);
  if (LIKELY(tally)) count(lane, tally, &old, NULL, NULL);
  leave_lane_and_look(lane, tally ? &old : NULL);
}

struct origin origin_of(const struct frame *caller) {
  struct lane *lane = enter_lane();
  if (!lane) return (struct origin){NO_CONTEXT, 0};
  struct origin origin = find_origin(&lane->unwinder, caller);
  leave_lane(lane);
  return origin;
}

struct block begin_resize(void *address) {
  if (UNLIKELY(has_pools)) end_chunk((u64)address);
  struct block old = {0};
  prefetch_block(&heap_blocks, (u64)address);
  struct lane *lane = enter_lane();
  if (!lane) return old;
  if (counts_accesses) advance_clock(lane);
  take_block(lane, address, &old);
  // The block may be about to shrink.
  if (UNLIKELY(old.size >= LEAST_FALL && (i64)old.size >= lane->fall_limit))
    look_before_resize(lane, &old);
  else
    leave_lane(lane);
  return old;
}

void cancel_resize(const struct block *old) {
  struct lane *lane = old->size ? enter_lane() : NULL;
  if (!lane) return;
  put_in_map(lane, old, old->size);
  leave_lane(lane);
}

void finish_resize(const struct block *old, struct origin origin, void *address, u64 size) {
  struct lane *lane = enter_lane();
  if (!lane) return;
  struct block made;
  advance_clock(lane);
  struct tally *born =
      address ? add_block(lane, origin.context, address, size, smaller(old->size, size), &made)
              : NULL;
  count(lane, tally_for_end(lane, old), old, born, &made);
  leave_lane_and_look(lane, NULL);
}
