#include "accesses/shadow.h"

#include "accesses/used_pages.h"
#include "system/machine.h"

struct shadow shadow;

void count_in_cell_counters(u64 address, u64 size) {
  for (u64 at = address; at < address + size; at += CELL) {
    u8 *counter = cell_counter(at);
    *counter += *counter < CELL_LIMIT;
  }
}

struct range counters_of(u64 address, u64 size) {
  if (!shadow.cell_mask)
    return (struct range){(u64)line_counter(address), (u64)(line_counter(address + size - 1) + 1)};
  u64 first = (u64)cell_counter(address);
  return (struct range){first, first + (size + CELL - 1) / CELL};
}

void clear_shadow(u64 address, u64 size) {
  struct range counters = counters_of(address, size);
  if (size <= LINE && !shadow.cell_mask) // one line or two, which is too hard to predict
    *(u64 *)counters.start = *((u64 *)counters.end - 1) = 0;
  else
    clear_range(counters.start, counters.end);
}

static u64 sum_counters(struct range counters) {
  u64 sum = 0;
  if (shadow.cell_mask)
    for (const u8 *at = (u8 *)counters.start; (u64)at < counters.end; at++) sum += *at;
  else
    for (const u64 *at = (u64 *)counters.start; (u64)at < counters.end; at++) sum += *at;
  return sum;
}

u64 sum_shadow(u64 address, u64 size) {
  struct range counters = counters_of(address, size);
  if (LIKELY(counters.end - counters.start <= PAGE)) return sum_counters(counters);
  struct used_pages walk;
  u64 sum = 0;
  start_used_pages(&walk, counters);
  while (next_used_page(&walk, &counters)) sum += sum_counters(counters);
  return sum;
}

// Only clang 22 and later export which layout it is. Clang 19 keeps 32 bits of an address.
bool learn_llvm_layout(void *(*allocate)(size_t), void (*release)(void *)) {
  static const u64 cell_masks[] = {~7UL, 0xfffffff8, 0};
  enum { SIZE = 32 };
  for (size_t at = 0; at < COUNT_OF(cell_masks); at++) {
    shadow.cell_mask = cell_masks[at];
    void *first = allocate(SIZE);
    u64 last = (u64)first + SIZE - 1;
    volatile u8 *counter = shadow.cell_mask ? cell_counter(last) : (u8 *)line_counter(last);
    release(first);
    *counter = 1;
    void *second = allocate(SIZE);
    bool is_cleared = second == first && !*counter;
    *counter = 0;
    release(second);
    if (is_cleared) return true;
  }
  return false;
}
