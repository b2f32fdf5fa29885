// The runtime's hooks: each block as it comes and goes, and those that are left for a dump.
#include "accesses.h"

// A tag holds these flags, the generation of the process that made the block, and a secret that
// is mixed with the block's address, so that no data of the program can pass for a header.
enum { IS_COUNTED = 1, IS_LISTED = 2, GENERATION_SHIFT = 2, SECRET_SHIFT = 16 };
#define GENERATION_BITS ((1UL << SECRET_SHIFT) - (1UL << GENERATION_SHIFT))
#define SECRET 0x9E3779B97F4A7C15

enum { SPAN_SHIFT = 30, SPANS = 1 << 12 };

// The first and the last header in each GiB of the small blocks' addresses, of which
// check_runtime allows no more than this. All between the two is mapped, and stays so.
static struct span {
  struct header *first, *last;
} spans[SPANS];

// The new block of a realloc. It is counted together with the old one's free, as the program
// never holds both.
static PER_THREAD struct header *moved_to;

static u64 secret_of(const struct header *header) {
  return (((u64)header >> 5) ^ SECRET) << SECRET_SHIFT;
}

static u64 own_generation(void) { return process.generation << GENERATION_SHIFT & GENERATION_BITS; }

bool is_live_block(const struct header *header) {
  return LOAD(header->tag) >> SECRET_SHIFT << SECRET_SHIFT == secret_of(header);
}

static bool is_counted_here(const struct header *block) {
  return (block->tag & (GENERATION_BITS | IS_COUNTED)) == (own_generation() | IS_COUNTED);
}

static bool is_large(const struct header *block) {
  return (u64)block < runtime.small_begin || (u64)block >= runtime.small_end;
}

// The exact clock is read when a cheaper one has moved.
static void watch_clock(u64 *last, u64 now) {
  totals.undated_size = 0;
  if (*last == now) return;
  *last = now;
  advance_timeline();
}

// A free comes with no time. Until the clock is read again it has that of the last allocation, so
// the timeline can be early by this part of the heap.
static inline void date_free(u64 size) {
  enum { UNDATED_PART = 1024 };
  static u64 latest_tick;
  totals.undated_size += size;
  if (totals.undated_size > totals.live_size / UNDATED_PART)
    watch_clock(&latest_tick, milliseconds(CLOCK_MONOTONIC_COARSE));
}

static inline void add_block(struct header *block) {
  static u64 latest_time;
  watch_clock(&latest_time, block->origin.time);
  if (process.generation && !totals.peak_size) leave_note(".began", process.name);
  count_allocation(block->origin.stack_id, block->size);
  block->tag |= IS_COUNTED;
  if (is_large(block)) {
    block->tag |= IS_LISTED;
    list_large_block(block);
    return;
  }
  struct span *span = &spans[((u64)block - runtime.small_begin) >> SPAN_SHIFT];
  if (!span->first || block < span->first) span->first = block;
  if (block > span->last) span->last = block;
}

// Readies a block for the runtime to read, at its free or in a dump.
__attribute__((always_inline)) static inline void settle(struct header *block) {
  if (process.generation && is_counted_here(block)) {
    u32 now = (u32)(milliseconds(CLOCK_REALTIME) - runtime.epoch);
    count_use(block->origin.stack_id, block->size, sum_accesses(block), now - block->origin.time);
  }
  if (!(u32)block->size) block->size--; // the runtime would divide by these 32 bits
  if (has_foreign_counter(block)) exclude_next_counter(block, is_large(block));
}

void on_allocation(const volatile void *pointer, size_t size) {
  const u64 *frame = __builtin_frame_address(0);
  (void)size;
  if (process.state != RECORDING) {
    if (process.state == CHECKING) see_checked_block(frame);
    return;
  }
  if (process.unforked->dumping_thread == this_thread()) return; // a stand-in
  struct header *block = (struct header *)pointer - 1;
  notice_fork();
  prefetch_context(block->origin.stack_id);
  clear_accesses(block);
  STORE(block->tag, secret_of(block) | own_generation());
  if (frame[runtime.realloc_slot] == runtime.realloc_return) {
    moved_to = block;
  } else if (lock_counts()) {
    add_block(block);
    unlock_counts();
  } else {
    process.flags |= MISSED_BLOCKS;
  }
}

static bool lock_unpinned(const struct header *block) {
  while (lock_counts()) {
    if (!is_pinned(block)) return true;
    unlock_counts();
    wait_for_pin(block);
  }
  return false;
}

void on_free(const volatile void *pointer) {
  if (process.state != RECORDING) return;
  struct header *block = (struct header *)pointer - 1;
  struct header *successor = moved_to;
  moved_to = NULL;
  notice_fork();
  bool is_known = is_live_block(block); // before the lock, as the header is seldom in the cache
  prefetch_context(block->origin.stack_id);
  bool is_locked = lock_unpinned(block);
  if (is_known) {
    if (block->tag & IS_LISTED) unlist_large_block(block);
    if (is_locked) {
      date_free(block->size);
      if (is_counted_here(block)) count_free(block->origin.stack_id, block->size);
      if (has_foreign_counter(block)) pin_next_counter(block);
      settle(block);
    }
    STORE(block->tag, 0);
  }
  if (!is_locked) {
    process.flags |= MISSED_BLOCKS;
    return;
  }
  if (successor) add_block(successor);
  unlock_counts();
}

static void settle_for_dump(struct header *block) {
  bool is_inherited = (block->tag & GENERATION_BITS) != own_generation();
  if (is_inherited && process.state == DUMPING)
    block->size = 0; // as if freed: it is the parent's to report
  else
    settle(block);
}

// Downwards, as settling a block changes a counter that the one before it has to exclude.
void settle_live_blocks(void) {
  for_each_large_block(settle_for_dump);
  for (size_t number = SPANS; number--;) {
    struct span span = spans[number];
    for (struct header *at = span.last; at && at >= span.first; at--)
      if (is_live_block(at)) settle_for_dump(at);
  }
}
