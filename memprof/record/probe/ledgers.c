// The parts of ledgers.h that run under the lock.
#include "ledgers.h"

enum {
  LEDGERS = 256,   // any further threads count under the lock
  CALM_STEPS = 32, // while the heap keeps rising, a ledger would be closed before it paid off
};

PER_THREAD struct ledger *own_ledger;
static PER_THREAD u64 seen_upsets, calm_steps;
static struct ledger ledgers[LEDGERS];
static size_t owned_count, open_count;
static int64_t lent_size;
static u64 shortages; // how often the ledgers were closed for want of room

// A block's free can be posted before its allocation, so the total may be below zero meanwhile.
static int64_t room(void) { return (int64_t)(totals.peak_size - totals.live_size) - lent_size; }

// A dump from a signal handler goes on where its thread was interrupted.
static void post(struct ledger *ledger) {
  if (LOAD(ledger->state) & IS_OPEN) {
    __atomic_fetch_and(&ledger->state, ~(u32)IS_OPEN, __ATOMIC_ACQUIRE);
    lent_size -= ledger->loan;
    open_count--;
  }
  count_postings(ledger->postings, &ledger->posted, ledger->state);
}

void post_own_ledger(void) {
  if (own_ledger) post(own_ledger);
}

void post_all_ledgers(void) {
  for (size_t number = 0; number < owned_count; number++) post(&ledgers[number]);
}

void make_room(u64 size) {
  if (!open_count || (int64_t)size <= room()) return;
  shortages++;
  post_all_ledgers();
}

// A thread that has the identity of an earlier one takes over its ledger.
static struct ledger *find_ledger(void) {
  size_t number = 0;
  while (number < owned_count && ledgers[number].owner != this_thread()) number++;
  if (number == LEDGERS) return NULL;
  if (number == owned_count) ledgers[owned_count++].owner = this_thread();
  post(&ledgers[number]);
  return &ledgers[number];
}

// A forked child sums more of each block than a posting holds.
void open_ledger(void) {
  if (!has_had_threads() || process.generation) return;
  u64 upsets = totals.peak_number + shortages;
  calm_steps = upsets == seen_upsets ? calm_steps + 1 : 0;
  seen_upsets = upsets;
  if (calm_steps == CALM_STEPS && !own_ledger) own_ledger = find_ledger();
  struct ledger *ledger = own_ledger;
  if (calm_steps < CALM_STEPS || !ledger || ledger->is_in_use) return;
  ledger->allowance = ledger->loan = room() / (int64_t)(open_count + 2);
  lent_size += ledger->loan;
  open_count++;
  STORE(ledger->state, IS_OPEN);
  STORE(ledger->posted, 0); // last, or a dump from a signal handler could post the old ones again
}

void forget_ledgers(void) {
  own_ledger = NULL;
  owned_count = open_count = 0;
}
