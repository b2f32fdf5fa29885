#include "blocks/peak.h"

enum {
  LOAN_SHIFT = 56,
  CALM_CALLS = 32, // without a new peak. While the heap rises, a loan would be recalled at once
};
static const u64 ONE_LOAN = 1UL << LOAN_SHIFT;

u64 heap_size_bound(const struct lane *lane) {
  return LOAD(process.header->claimed) % ONE_LOAN - (lane->has_loan ? (u64)lane->allowance : 0);
}

static void repay(struct lane *lane) {
  if (!lane->has_loan) return;
  __atomic_fetch_sub(&process.header->claimed, ONE_LOAN + (u64)lane->allowance, __ATOMIC_ACQ_REL);
  STORE(lane->has_loan, false);
}

// The caller has no loan. So two lanes that both recall never wait for each other.
static bool recall_loans(void) {
  for (u32 number = 0; number < MOST_LANES && LOAD(lanes[number]); number++) {
    struct lane *lane = lanes[number];
    for (u32 attempts = 0; LOAD(lane->has_loan);) {
      if (!LOAD(lane->lock) && try_lock(&lane->lock)) {
        repay(lane);
        lane->calm_calls = 0;
        unlock(&lane->lock);
      } else if (!keep_waiting(&attempts)) {
        return false;
      }
    }
  }
  return true;
}

u64 claim_from_shared_room(struct lane *lane, i64 growth) {
  struct header *header = process.header;
  repay(lane);
  u64 seen[2] = {LOAD(header->claimed), LOAD(header->peak_size)};
  for (u32 attempts = 0;;) {
    u64 loans = seen[0] >> LOAN_SHIFT;
    u64 size = seen[0] % ONE_LOAN + (u64)growth;
    u64 peak_size = seen[1];
    if (size > peak_size && loans) {
      lane->calm_calls = 0;
      if (!recall_loans() || !keep_waiting(&attempts)) return peak_size;
      seen[0] = LOAD(header->claimed);
      seen[1] = LOAD(header->peak_size);
      continue;
    }
    bool is_calm = size <= peak_size && peak_size == lane->peak_size;
    bool borrows = is_calm && lane->calm_calls >= CALM_CALLS;
    u64 loan = borrows ? (peak_size - size) / (loans + 2) : 0;
    u64 claimed = (loans + borrows) * ONE_LOAN + size + loan;
    if (!swap_pair(&header->claimed, seen, claimed, larger(size, peak_size))) continue;
    if (size > peak_size) header->peak_time = lane->now;
    lane->calm_calls = is_calm ? (u32)smaller(lane->calm_calls + 1, CALM_CALLS) : 0;
    lane->peak_size = peak_size;
    lane->allowance = (i64)loan;
    STORE(lane->has_loan, borrows);
    return peak_size;
  }
}
