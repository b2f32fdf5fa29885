// Read a process's mappings from /proc/PID/smaps, and which of their pages are resident.
#pragma once
#include "system/base.h"

enum { SMAPS_BUFFER = 1 << 14, WINDOW_PAGES = 512, LONGEST_NAME = 255 };

// One mapping, as the kernel lists it.
struct area {
  u64 start, end, offset, device, inode;
  bool is_accessible, is_writable, is_code, is_shared;
  u64 resident, anonymous, shared_dirty, shared_clean; // bytes
  char name[LONGEST_NAME + 1];                         // the end of a longer one
};

struct proc_reader {
  long smaps, pagemap; // descriptors. If `pagemap` is negative, the process is this one
  u64 next, filled;
  u64 window_start, window_end;
  char text[SMAPS_BUFFER];
  u64 window[WINDOW_PAGES];
};

void start_reading(struct proc_reader *reader, long smaps, long pagemap);

bool next_area(struct proc_reader *reader, struct area *area); // false after the last

enum page_state { ABSENT, ANONYMOUS, OF_FILE };

// The state of a page of the area that was read last. Ask for rising addresses.
enum page_state state_of_page(struct proc_reader *reader, const struct area *area, u64 address);
