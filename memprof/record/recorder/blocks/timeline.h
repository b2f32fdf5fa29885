// Time, the history of each tally's live size, and samples of the RSS.
//
// The run so far is divided into at most 256 intervals, whose length doubles as it goes on. A
// tally's live size goes into its lane's history at its first change in a new interval.
#pragma once
#include "blocks/lanes.h"

void begin_timeline(void); // once the process has its file
void read_precise_clock(struct lane *lane);
void add_to_history(struct lane *lane, struct tally *tally);
void mark_time(u64 now, bool is_end); // updates the header's last time and RSS samples

// Updates `lane->now`. The precise clock costs as much as a call of malloc, so it is read only
// when the coarse one has ticked (every 1 to 10 ms), and once in a number of calls.
HOT void advance_clock(struct lane *lane) {
  struct timespec time;
  os.read_clock(CLOCK_MONOTONIC_COARSE, &time);
  if (LIKELY(time.tv_nsec == lane->coarse_time && lane->calls_until_clock--)) return;
  lane->coarse_time = time.tv_nsec;
  read_precise_clock(lane);
}
