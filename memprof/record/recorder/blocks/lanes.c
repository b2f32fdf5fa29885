#include "blocks/lanes.h"

enum { PAUSE_MICROSECONDS = 200 };

struct lane *lanes[MOST_LANES];

static u32 lane_limit, creation_lock, pause_lock;

void begin_lanes(void) {
  fill_bytes((void *)lanes, 0, sizeof lanes);
  creation_lock = pause_lock = 0;
  thread.has_lane = false;
  // The spare ones are for threads that were preempted in a lane.
  if (!lane_limit) lane_limit = (u32)smaller(2 * (u64)usable_cpu_count() + 4, MOST_LANES);
}

static struct lane *lane_numbered(u32 number) {
  if (LOAD(lanes[number]) || !take_lock(&creation_lock)) return lanes[number];
  struct lane *lane = lanes[number] ? NULL : map_memory(sizeof *lane, NOT_INHERITED);
  if (lane) {
    lane->number = number;
    lane->unwinder.unload_count = LOAD(unload_count);
    STORE(lanes[number], lane);
  }
  unlock(&creation_lock);
  return lanes[number];
}

struct lane *find_free_lane(void) {
  if (thread.has_lane) {
    set_flag(MISSED_BLOCKS);
    return NULL;
  }
  u32 attempts = 0;
  do {
    while (LOAD(pause_lock)) sleep_microseconds(PAUSE_MICROSECONDS);
    for (u32 number = 0; number < lane_limit; number++) {
      thread.has_lane = true; // it may take the lock for creating lanes
      struct lane *lane = lane_numbered(number);
      thread.has_lane = false;
      if (!lane) return NULL;
      if (LOAD(lane->lock) || !try_lane(lane)) continue;
      thread.lane = (u8)number;
      return lane;
    }
  } while (keep_waiting(&attempts));
  return NULL;
}

static void unlock_lanes(u32 count) {
  while (count--) unlock(&lanes[count]->lock);
}

// It holds no lane while it waits: the thread in one lane may need another's, to recall its loan.
static bool lock_lanes(u32 count) {
  u32 attempts = 0;
  do {
    u32 taken = 0;
    while (taken < count && try_lock(&lanes[taken]->lock)) taken++;
    if (taken == count) return true;
    unlock_lanes(taken);
  } while (keep_waiting(&attempts));
  return false;
}

static void end_pause(void) {
  for (u32 number = 0; number < MOST_LANES && lanes[number]; number++)
    STORE(lanes[number]->is_pausing, false);
  unlock(&pause_lock);
  thread.has_lane = false;
}

void resume_lanes(u32 count) {
  if (!count) return;
  unlock_lanes(count);
  end_pause();
}

// All lanes are made first, so that no thread can slip through in a new one.
u32 pause_lanes(void) {
  thread.has_lane = true; // a signal handler that allocates must not wait for this thread
  while (!try_lock(&pause_lock)) sleep_microseconds(PAUSE_MICROSECONDS);
  u32 wanted = is_single_threaded() && !lanes[1] ? 1 : lane_limit;
  u32 count = 0;
  for (; count < wanted && lane_numbered(count); count++) STORE(lanes[count]->is_pausing, true);
  if (count == wanted && lock_lanes(count)) return count;
  end_pause();
  return 0;
}
