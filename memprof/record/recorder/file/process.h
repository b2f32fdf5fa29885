// The state of the recorder in this process and thread, and the locks that all its parts use.
#pragma once
#include "file/records.h"
#include "system/system.h"

enum mode {
  UNSTARTED, // also in a forked child, until it has a file of its own
  PASSING,   // calls go to the allocator unrecorded
  HOOKED,    // the same, but a sanitizer's hooks report the blocks
  SAMPLING,
  RECORDING,
};

// The kernel zeroes this page in a child, however the fork was made.
INTERNAL struct __attribute__((aligned(PAGE))) process {
  enum mode mode;
  struct header *header; // null if there is no file
  u64 pid;
  bool has_stopped; // for good
  bool is_scanning; // see scanning.h
  // The calls of realloc that are under way, counted in the first word of several cache lines.
  u32 resizes[16][CACHE_LINE / sizeof(u32)] __attribute__((aligned(CACHE_LINE)));
} process;

INTERNAL u32 generation; // the number of forks between the program's start and this process

INTERNAL PER_THREAD struct thread {
  bool is_busy;   // in the recorder or the allocator, whose own allocations are not recorded
  bool is_in_new; // in the allocator's operator new, which may throw or call the program
  bool has_lane;
  u8 lane;           // the one that it used last
  u32 clearing_debt; // see stale_pointers.h
  u64 random;        // for sampling
} thread;

void set_flag(enum flag flag);
void stop_recording(enum flag reason); // the program runs on, and the file keeps what it has

// Call this each time that something is not ready yet, starting with *attempts at 0. After about
// five seconds it stops the recording and returns false.
bool keep_waiting(u32 *attempts);

HOT bool try_lock(u32 *lock) {
  if (!is_single_threaded()) return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);
  if (*lock) return false;
  *lock = 1;
  COMPILER_BARRIER();
  return true;
}

bool take_lock(u32 *lock); // false if it was never released
// NOLINTNEXTLINE(readability-non-const-parameter): it is written
HOT void unlock(u32 *lock) { STORE(*lock, 0); }

static inline u64 milliseconds(void) {
  return (nanoseconds(CLOCK_MONOTONIC) - process.header->start_time) / 1000000;
}
