// Decide when to look at the pages. A look takes time in proportion to the process's size, so one
// is made only when the RSS is above that of the largest look so far: before it falls, once it has
// stopped rising, and now and then on the way up. The more time looks have taken, the more it must
// have risen. A few more looks give the parts over time.
#pragma once
#include "blocks/block_map.h"
#include "blocks/lanes.h"

enum { LEAST_FALL = 128 << 10 }; // that counts as the start of a fall

void begin_look_times(void); // once the process has its file

// Keeps the lane's count of how far the heap has fallen from its recent high.
HOT void note_heap_change(struct lane *lane, i64 growth) {
  lane->fall = lane->fall > growth ? lane->fall - growth : 0;
}

// The slow part of the function below. It leaves the lane.
void consider_look(struct lane *lane, const struct block *leaving);

// Leaves the lane, and then looks at the pages if it is time. `leaving` is a block that has left
// the map and is still to be freed, or null. The clock lowers `fall_limit` to get a turn too.
HOT void leave_lane_and_look(struct lane *lane, const struct block *leaving) {
  if (UNLIKELY(lane->fall >= lane->fall_limit))
    consider_look(lane, leaving);
  else
    leave_lane(lane);
}

// Like `consider_look`, for a large block that realloc may be about to shrink.
void look_before_resize(struct lane *lane, const struct block *leaving);

// Call it after the program has mapped memory, and before it gives any back.
void note_mapped_change(i64 growth);

void look_at_the_end(void); // once the header has the ending
