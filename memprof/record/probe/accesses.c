// The rarer parts of accesses.h.
#include "accesses.h"

#include <sched.h>

enum { NAPS_FOR_PIN = 2000, NAP_MICROSECONDS = 50 };

bool pins[PINS];
PER_THREAD bool *own_pin;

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

void wait_for_pin(const struct header *block) {
  for (int naps = 0; naps < NAPS_FOR_PIN; naps++) {
    if (!is_pinned(block)) return;
    sleep_microseconds(NAP_MICROSECONDS);
  }
  STORE(*pin_of((u64)block), false); // its thread is gone, as after a fork
}

// The runtime asks for the CPU right after it has summed a block.
EXPORTED int sched_getcpu(void) {
  unpin_counter();
  return NEXT(sched_getcpu)();
}
