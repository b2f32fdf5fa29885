#include "lanes.h"

struct lane *lanes[MOST_LANES];

static u32 lane_limit, creation_lock;

void begin_lanes(void) {
  fill_bytes((void *)lanes, 0, sizeof lanes);
  creation_lock = 0;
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
    for (u32 number = 0; number < lane_limit; number++) {
      struct lane *lane = lane_numbered(number);
      if (!lane) return NULL;
      if (LOAD(lane->lock) || !try_lock(&lane->lock)) continue;
      thread.lane = (u8)number;
      return lane;
    }
  } while (keep_waiting(&attempts));
  return NULL;
}
