// Keep the heap's exact peak, without making all threads write one counter on every call.
//
// The order of calls matters only at a new peak. So a lane borrows some of the room between the
// heap's size and its peak, and counts against that loan. An allocation that the remaining room
// cannot hold first recalls all loans, and then sees the exact size.
//
// The header's `claimed` is the heap's size plus the loans, with the number of loans in its top
// byte. It changes together with `peak_size`, in one atomic step.
#pragma once
#include "blocks/lanes.h"

u64 claim_from_shared_room(struct lane *lane, i64 growth);
u64 heap_size_bound(const struct lane *lane); // the heap's size, plus the other lanes' loans

// Changes the heap's size, and returns the size of its peak before this change.
HOT u64 change_heap_size(struct lane *lane, i64 growth) {
  if (lane->has_loan && growth <= lane->allowance) {
    lane->allowance -= growth;
    return lane->peak_size;
  }
  if (!is_single_threaded() || lanes[1] || lane->has_loan)
    return claim_from_shared_room(lane, growth);
  struct header *header = process.header;
  u64 peak_size = header->peak_size;
  header->claimed += (u64)growth;
  if (header->claimed > peak_size) {
    header->peak_size = header->claimed;
    header->peak_time = lane->now;
  }
  return peak_size;
}
