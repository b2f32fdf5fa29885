#include "file/process.h"

struct process process;
u32 generation;
PER_THREAD struct thread thread;

void set_flag(enum flag flag) {
  if (process.header) __atomic_fetch_or(&process.header->flags, flag, __ATOMIC_RELEASE);
}

void stop_recording(enum flag reason) {
  if (!__atomic_exchange_n(&process.has_stopped, true, __ATOMIC_ACQ_REL)) set_flag(reason);
  STORE(process.mode, PASSING);
}

// It counts sleeps and not time, so a process that was suspended does not seem stuck.
bool keep_waiting(u32 *attempts) {
  enum { SPINS = 200, YIELDS = SPINS + 50, NAPS = YIELDS + 50, SLEEPS = NAPS + 5000 };
  u32 attempt = (*attempts)++;
  if (attempt < SPINS) {
    spin_pause();
  } else if (attempt < YIELDS) {
    SYSTEM(sched_yield);
  } else if (attempt < SLEEPS && !LOAD(process.has_stopped)) {
    sleep_microseconds(attempt < NAPS ? 20 : 1000);
  } else {
    stop_recording(WAS_STUCK);
    return false;
  }
  return true;
}

bool take_lock(u32 *lock) {
  for (u32 attempts = 0; LOAD(*lock) || !try_lock(lock);)
    if (!keep_waiting(&attempts)) return false;
  return true;
}
