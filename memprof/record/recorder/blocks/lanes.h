// A lane holds all that a thread needs to record a block without sharing memory with the others.
//
// A thread locks any free lane for one call, and mostly gets the one that it had last. So there
// are about as many lanes as threads that run at once, and a thread's exit needs no clean-up.
#pragma once
#include "file/file.h"
#include "file/memory.h"
#include "file/process.h"
#include "stacks/unwind.h"

enum { MOST_LANES = 128, TALLY_GROUP_BITS = 9 };

struct lane {
  u32 lock, number;
  bool is_pausing; // its thread must not lock it again, or `pause_lanes` might never get it
  // timeline.h
  u64 now, interval_start;
  long coarse_time;
  u32 calls_until_clock;
  struct rewritable history;
  // peak.h
  bool has_loan;
  u32 calm_calls;
  i64 allowance;
  u64 peak_size;
  // look_times.h
  i64 fall, fall_limit;
  // tallies.h
  struct table tallies;
  struct arena arena;
  struct tally **tally_groups[1 << (CONTEXT_BITS - TALLY_GROUP_BITS)];

  struct unwinder unwinder;
};

INTERNAL struct lane *lanes[MOST_LANES]; // the first ones; the rest are null

void begin_lanes(void); // once the process has its file
struct lane *find_free_lane(void);

// Keeps all threads from allocating and freeing, for as long as it takes. Returns the number of
// lanes, which `resume_lanes` needs, or 0 on failure. The calling thread holds no lane.
u32 pause_lanes(void);
void resume_lanes(u32 count);

// `has_lane` is set first: a signal handler must never wait for a lock that its own thread holds.
HOT bool try_lane(struct lane *lane) {
  thread.has_lane = true;
  COMPILER_BARRIER();
  if (LIKELY(try_lock(&lane->lock))) return true;
  thread.has_lane = false;
  return false;
}

// Returns null if the recording has stopped, or if a signal handler has interrupted the recorder.
HOT struct lane *enter_lane(void) {
  struct lane *lane = lanes[thread.lane];
  if (UNLIKELY(thread.has_lane || !lane || LOAD(lane->is_pausing) || !try_lane(lane)))
    lane = find_free_lane();
  COMPILER_BARRIER();
  return lane;
}

HOT void leave_lane(struct lane *lane) {
  unlock(&lane->lock);
  thread.has_lane = false;
}
