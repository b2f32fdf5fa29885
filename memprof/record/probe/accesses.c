// The rarer parts of accesses.h.
#include "accesses.h"

#include <sched.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { NAPS_FOR_PIN = 2000, NAP_MICROSECONDS = 50 };

bool pins[PINS];
PER_THREAD u64 pinned_address;
static PER_THREAD jmp_buf *after_sum;

u64 sum_accesses(const struct header *block) {
  u64 sum = 0;
  if (runtime.cell_mask) {
    for (u64 at = begin_of(block); at < end_of(block); at += CELL) sum += *cell_of(at);
  } else {
    for (u64 at = begin_of(block) / LINE * LINE; at < end_of(block); at += LINE)
      sum += *counter_of(at);
  }
  return sum;
}

void wait_for_pin(u64 address) {
  for (int naps = 0; naps < NAPS_FOR_PIN; naps++) {
    sleep_microseconds(NAP_MICROSECONDS);
    if (try_pin(address)) return;
  }
  // Its thread is held up, or is gone after a fork. Let it count too much rather than below zero.
  u64 *before = counter_of(address) - 1;
  if ((int64_t)*before < 0) *before = 0;
}

// The runtime asks for the CPU right after it has summed a block.
EXPORTED int sched_getcpu(void) {
  if (after_sum) _longjmp(*after_sum, 1);
  unpin_counter();
  return NEXT(sched_getcpu)();
}

static bool is_mapped_in(const void *page) {
  u8 state = 1;
  SYSTEM(mincore, page, PAGE, &state);
  return state & 1;
}

// Have the runtime sum a block whose counters fill a page, and see if it touches the next page.
// The free is left halfway, where it holds no lock, so that the block is in no profile.
void check_sum_of_accesses(void) {
  enum { SIZE = PAGE / sizeof(u64) * LINE };
  jmp_buf escape;
  if (runtime.cell_mask) return;
  process.unforked->dumping_thread = this_thread(); // the hooks leave this thread alone
  struct header *block = new_block(2 * (size_t)SIZE);
  process.unforked->dumping_thread = NULL;
  block->size = SIZE - begin_of(block) % SIZE;
  const u64 *next_page = counter_of(end_of(block));
  SYSTEM(madvise, next_page, PAGE, MADV_DONTNEED);
  SYSTEM(madvise, next_page, PAGE, MADV_NOHUGEPAGE);
  bool was_mapped_in = is_mapped_in(next_page);
  after_sum = &escape;
  if (!_setjmp(escape)) free(block + 1);
  after_sum = NULL;
  runtime.sums_past_end = is_mapped_in(next_page) && !was_mapped_in;
}
