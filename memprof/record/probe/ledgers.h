// Let threads count small blocks without the lock, while the heap cannot reach a new peak.
//
// The order of allocations matters only for the peak. So a thread borrows some of the room below
// it, and notes its blocks in a ledger of its own. The loans never add up to more than that room,
// so the ledgers can be posted to the contexts later and in any order. An allocation that the
// rest of the room cannot hold has them all posted first, and then sees the exact total.
#pragma once
#include "probe.h"

enum { POSTINGS = 1000, IS_OPEN = 1 << 16 };

struct ledger {
  u32 state; // the number of postings, and IS_OPEN. Whoever has the lock may close it at any time
  // Only for its thread:
  bool is_in_use;
  int64_t allowance; // the loan, less what the postings add to the heap
  // Under the lock:
  const void *owner;
  int64_t loan;
  u32 posted;
  struct posting postings[POSTINGS];
} __attribute__((aligned(CACHE_LINE)));

extern PER_THREAD struct ledger *own_ledger;

// Notes a free, an allocation, or both as one step. False if that takes the lock.
static inline bool enter_in_ledger(const struct header *freed, const struct header *made) {
  struct ledger *ledger = own_ledger;
  if (!ledger || ledger->is_in_use || LOAD(process.unforked->forks_under_way)) return false;
  ledger->is_in_use = true; // a signal handler may allocate too
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  int64_t growth = (int64_t)((made ? made->size : 0) - (freed ? freed->size : 0));
  u32 state = LOAD(ledger->state);
  u32 count = state ^ IS_OPEN;
  bool is_entered = count <= POSTINGS - 2 && growth <= ledger->allowance;
  if (is_entered) {
    if (freed)
      ledger->postings[count++] = (struct posting){freed->origin.stack_id, -(int32_t)freed->size};
    if (made)
      ledger->postings[count++] = (struct posting){made->origin.stack_id, (int32_t)made->size};
    ledger->allowance -= growth;
    is_entered = __atomic_compare_exchange_n(&ledger->state, &state, count | IS_OPEN, false,
                                             __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  }
  STORE(ledger->is_in_use, false);
  return is_entered;
}
