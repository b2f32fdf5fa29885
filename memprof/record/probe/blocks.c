// The runtime's hooks: each block as it comes and goes, and those that are left for a dump.
#include "accesses.h"
#include "ledgers.h"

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

// What this thread last saw of two cheap clocks. The exact one is read when either has moved.
static PER_THREAD struct {
  u64 time, tick;
  int64_t undated_room; // how many more bytes it may free before it looks again
  int64_t most_undated;
} clocks;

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

static struct span *span_of(const struct header *block) {
  return &spans[((u64)block - runtime.small_begin) >> SPAN_SHIFT];
}

// Counting it changes no list of blocks.
static inline bool is_in_span(const struct header *block) {
  if (is_large(block)) return false;
  const struct span *span = span_of(block);
  return LOAD(span->last) >= block && span->first <= block;
}

static inline bool has_moved(u64 *clock, u64 now) {
  u64 before = *clock;
  *clock = now;
  clocks.undated_room = clocks.most_undated;
  return now != before;
}

// A free comes with no time. Until the clock is read again it has that of the last allocation, so
// the timeline can be early by a part of the heap.
static inline bool is_freed_later(const struct header *block) {
  clocks.undated_room -= (int64_t)block->size;
  return clocks.undated_room < 0 && has_moved(&clocks.tick, milliseconds(CLOCK_MONOTONIC_COARSE));
}

static void add_block(struct header *block) {
  if (process.generation && !totals.peak_size) leave_note(".began", process.name);
  make_room(block->size);
  count_allocation(block->origin.stack_id, block->size);
  block->tag |= IS_COUNTED;
  if (is_large(block)) {
    block->tag |= IS_LISTED;
    list_large_block(block);
    return;
  }
  struct span *span = span_of(block);
  if (!span->first || block < span->first) span->first = block;
  if (block > span->last) STORE(span->last, block);
}

static void count_use_in_child(const struct header *block) {
  if (!process.generation || !is_counted_here(block)) return;
  u32 now = (u32)(milliseconds(CLOCK_REALTIME) - runtime.epoch);
  count_use(block->origin.stack_id, block->size, sum_accesses(block), now - block->origin.time);
}

static void count_under_lock(struct header *freed, struct header *made, bool is_later) {
  enum { UNDATED_PART = 1024 };
  prefetch_context((made ? made : freed)->origin.stack_id);
  bool is_locked = lock_counts();
  if (freed && freed->tag & IS_LISTED) unlist_large_block(freed);
  if (!is_locked) {
    process.flags |= MISSED_BLOCKS;
    return;
  }
  post_own_ledger();
  if (is_later) advance_timeline();
  if (freed && is_counted_here(freed)) {
    count_free(freed->origin.stack_id, freed->size);
    count_use_in_child(freed);
  }
  if (made) add_block(made);
  clocks.most_undated = (int64_t)totals.live_size / UNDATED_PART;
  open_ledger();
  unlock_counts();
}

// Counts a free, an allocation, or both as one step.
__attribute__((always_inline)) static inline void count(struct header *freed, struct header *made) {
  bool is_later = made ? has_moved(&clocks.time, made->origin.time) : is_freed_later(freed);
  bool is_routine = !is_later && (!made || is_in_span(made)) &&
                    (!freed || (freed->tag & (IS_COUNTED | IS_LISTED)) == IS_COUNTED);
  if (!is_routine || !enter_in_ledger(freed, made))
    count_under_lock(freed, made, is_later);
  else if (made)
    made->tag |= IS_COUNTED;
}

// Readies a block for the runtime to read, at its free or in a dump.
__attribute__((always_inline)) static inline void settle(struct header *block) {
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
  clear_accesses(block);
  STORE(block->tag, secret_of(block) | own_generation());
  if (frame[runtime.realloc_slot] == runtime.realloc_return)
    moved_to = block;
  else
    count(NULL, block);
}

void on_free(const volatile void *pointer) {
  if (process.state != RECORDING) return;
  struct header *block = (struct header *)pointer - 1;
  struct header *successor = moved_to;
  moved_to = NULL;
  notice_fork();
  if (!is_live_block(block)) {
    if (successor) count(NULL, successor);
    return;
  }
  count(block, successor);
  bool is_lender = lends_counter(block);
  if (is_lender) pin((u64)block);
  if (has_foreign_counter(block)) pin_next_counter(block);
  STORE(block->tag, 0); // first, so that no dump settles it again
  settle(block);
  if (is_lender) unpin((u64)block);
}

static void settle_for_dump(struct header *block) {
  bool is_inherited = (block->tag & GENERATION_BITS) != own_generation();
  if (is_inherited && process.state == DUMPING) {
    block->size = 0; // as if freed: it is the parent's to report
  } else {
    count_use_in_child(block);
    settle(block);
  }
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
