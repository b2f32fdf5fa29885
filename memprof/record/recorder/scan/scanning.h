// Scan this process: for leaks at its end, and for `run --holders` also near its peak.
//
// The scan runs in a short-lived process that shares the program's memory. So it has its own stack,
// descriptors and signal handlers, and whatever goes wrong in it leaves the program alone.
#pragma once
#include "file/options.h"
#include "file/process.h"

INTERNAL bool uses_spare_bytes; // the program has asked the allocator for a block's usable size
INTERNAL PER_THREAD u64 program_stack;

// Use it first in a function through which the program ends, and make no tail call from there. It
// pushes the program's registers. All below them is the recorder's, and has stale pointers.
#define MARK_PROGRAM_STACK()                                                                       \
  (__builtin_unwind_init(), program_stack = (u64)__builtin_frame_address(0) - KEPT_BELOW_FRAME)

void begin_scanning(void); // once the process has its file
void scan_at_end(void);    // while blocks are still being recorded
// For a block that the allocator makes for itself. tcmalloc leaks one as it starts.
void spare_from_scan(const void *block);
void consider_graph(const void *freed, const void *made);

// Call it just before the recorder counts a block's birth or end.
HOT void before_change(const void *freed, const void *made) {
  if (UNLIKELY(options.holders)) consider_graph(freed, made);
}

// While a block is resized its pointers are in no known block, so a scan must wait.
u32 *hold_off_scans(void);
HOT u32 *enter_resize(void) { return is_single_threaded() ? NULL : hold_off_scans(); }
HOT void leave_resize(u32 *count) { // NOLINT(readability-non-const-parameter): it is written
  if (count) __atomic_fetch_sub(count, 1, __ATOMIC_RELEASE);
}
