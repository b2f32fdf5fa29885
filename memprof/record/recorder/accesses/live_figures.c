#include "accesses/live_figures.h"

#include "accesses/accesses.h"
#include "blocks/blocks.h"
#include "blocks/lifetimes.h"
#include "blocks/timeline.h"
#include "entry/recording.h"
#include "file/options.h"
#include "raw/raw_file.h"

static bool write_with_accesses(u64 now) {
  if (!write_live_accesses(&heap_blocks, now)) return false;
  write_live_lifetimes(&heap_blocks, now);
  return process.header->flags & HAS_LIVE_LIFETIMES && write_raw_file();
}

// Other threads wait meanwhile, as the contents of their blocks and their histograms are read.
void write_live_figures(u64 now, bool is_last) {
  if (!counts_accesses) {
    if (is_last) STORE(process.mode, PASSING);
    write_live_lifetimes(&heap_blocks, now);
    return;
  }
  u32 paused = pause_lanes();
  if (paused) write_with_accesses(now);
  if (is_last) STORE(process.mode, PASSING);
  resume_lanes(paused);
}

int dump_now(void) {
  if (!LOAD(process.mode)) begin_in_child();
  if (!has_own_recording() || LOAD(process.mode) == PASSING || thread.has_lane) return 1;
  if (options.folder.text[0]) return 0; // `memprof run` can read the recording at any time
  u64 now = milliseconds();
  mark_time(now, true);
  u32 paused = pause_lanes();
  bool is_written = paused && write_with_accesses(now);
  __atomic_fetch_and(&process.header->flags, ~(u64)HAS_LIVE_LIFETIMES, __ATOMIC_RELEASE);
  resume_lanes(paused);
  return !is_written;
}
