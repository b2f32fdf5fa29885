// The file's records of resident memory. schemas/resident.py declares them too.
#pragma once
#include "system/base.h"

// The parts of `memprof rss`, and then the recorder's own memory.
enum part { HEAP, PINNED, FREE_PAGES, MAPPED, STACKS, STATIC, FILES, OTHER, OWN, PART_COUNT };

// LOOKS: the resident bytes of each part, at each look at the pages.
struct look {
  u64 time;
  u64 parts[PART_COUNT];
};

// The owners of LOOK_DETAILS.
enum kept_look { LARGEST, LATEST };

// LOOK_DETAILS: this head, then its contexts, its runs of file pages, and the files' names.
struct look_details {
  struct look look;
  i64 shared[PART_COUNT]; // the anonymous bytes that another process has too, since a fork
  u64 highest;            // the kernel's high-water mark of the RSS
  u64 is_final;
  u64 context_count, run_count, names_size;
};

struct resident_context {
  u64 context;
  i64 mapped, pinned;
};

// Consecutive resident pages of a file, or of shared memory.
struct file_run {
  u64 device, inode;
  u64 first_page, end_page;
  u64 name_at; // among the names, each of which ends with a zero
};

// LOOK_SOURCES: where a look from outside the process finds what it needs.
struct look_sources {
  u64 mappings, pool_objects;
  u64 is_scanning; // the address of a bool: a scan for holders has memory of its own meanwhile
  u64 library_start, library_end; // of the recorder
};
