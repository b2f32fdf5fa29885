// The layout of the recording file. schemas/recording.py declares it too, and a test compares them.
#pragma once
#include "system/base.h"

enum { FILE_VERSION = 2, RSS_SAMPLES = 256, CONTEXT_BITS = 24 };

enum flag {
  IS_FORKED = 1,
  IS_INSTRUMENTED = 2,      // its code counts accesses
  HAS_OWN_ALLOCATOR = 4,    // the program defines malloc, so its calls may not reach the recorder
  MISSED_BLOCKS = 8,        // a signal handler allocated or freed while the recorder was at work
  HAS_SANITIZER = 16,       // it is recorded through the hooks of a sanitizer's runtime
  RAN_OUT_OF_ROOM = 32,     // recording stopped early: no memory, disk space or context numbers
  WAS_STUCK = 64,           // recording stopped early: a thread never released a lock
  HAS_LIVE_LIFETIMES = 128, // LIVE_LIFETIMES covers the blocks that are still live
  FORKED_IN_SANDBOX = 1 << 24, // it has forked a child that could not be recorded
  COUNTS_ACCESSES = 1 << 16,   // and the recorder knows how to read the counters
  COUNTS_CELLS = 1 << 17,      // it has exact histograms, the uses of bytes and spare bytes
  HAS_CAPPED_COUNTS = 1 << 18, // it has LLVM's histograms, which stop at 255 in each block
  HAS_LIVE_ACCESSES = 1 << 19, // never in the file: `run` has read them from outside
  HAS_LEAKS = 1 << 12,         // the heap was scanned at the end, and LEAKS has the result
};

enum ending_kind { RUNNING, EXIT, SIGNAL, CRASH, EXEC };

// Times are milliseconds since `start_time`.
struct header {
  char magic[8];
  u64 version;
  u64 token, parent_token; // random; a forked child has that of its parent too
  u64 pid, parent_pid;
  u64 flags;
  u64 ending_kind, ending_number;
  u64 size;          // of the header and all extents
  u64 start_time;    // ns of CLOCK_MONOTONIC
  u64 last_time;     // of the last allocation or free, or of the end
  u64 sample_size;   // 0 if every block is recorded
  u64 first_context; // lower numbers belong to the processes that this one was forked from
  u64 block_map;     // the address of the map of live blocks
  u64 rss_interval;
  u64 claimed, peak_size; // see peak.h. They change often, so they start a cache line
  u64 peak_time;
  char name[40];
  u64 rss[RSS_SAMPLES]; // at each multiple of `rss_interval`; 0 if not read
};

enum extent_kind {
  UNUSED = 0,
  MODULES = 1,
  NODES = 2,
  CONTEXTS = 3,
  TALLIES = 4,
  HISTORY = 5,
  LIVE_LIFETIMES = 6,
  OWN_MEMORY = 7,
  ACCESSES = 8,
  LIVE_ACCESSES = 9,
  HISTOGRAM_RUNS = 10,
  HISTOGRAM_COUNTS = 11,
  BYTE_USE_RUNS = 12,
  BYTE_USES = 13,
  COUNTERS = 14,
  LOOKS = 16, // these three are in look_records.h
  LOOK_DETAILS = 17,
  LOOK_SOURCES = 18,
  LEAKS = 24,
  SCAN_FACTS = 25,
};

// The file goes on with extents. Each has this head, and then records of one kind.
struct extent {
  u32 kind, owner;
  u64 capacity, size; // in bytes, after the head
  // 0: part of an append-only table. Else, of all extents with one kind and owner, only the one
  // with the highest revision counts. It is -1 while the extent is being rewritten.
  i64 revision;
  u64 reserved[4];
};

// MODULES: an executable segment. The path of its module follows, padded to 8 bytes.
struct segment {
  u64 start, end, bias;
  u64 build_id_size;
  u8 build_id[32];
  u64 path_size;
};

// The innermost frame of a stack is not an address, but one of these plus 1.
enum entry_point {
  BY_MALLOC,
  BY_CALLOC,
  BY_REALLOC,
  BY_MEMALIGN,
  BY_NEW,
  BY_ARRAY_NEW,
  BY_MMAP,
  BY_POOL
};

// NODES: a tree of all stacks. Nodes are numbered from 1, and an outermost frame has parent 0.
// CONTEXTS: for each context from `first_context` on, a u32 with the node of its innermost frame.
struct __attribute__((packed)) node {
  u64 pc; // a return address minus one
  u32 parent;
};

// What is known of a context's blocks once they have ended. These are fields of LLVM's MIB.
struct lifetimes {
  u64 count, total;
  u32 shortest, longest, last_birth, last_death;
  u32 last_alloc_cpu, last_dealloc_cpu;
  u64 migrations, overlaps, same_alloc_cpu, same_dealloc_cpu;
};

// TALLIES: what one lane has counted for one context. A block may be freed in another lane than
// it was made in, so live figures can be negative, and only their sum over all lanes has meaning.
struct tally {
  u32 context;
  u32 history_position; // see timeline.c
  u64 alloc_count, total_size, min_size, max_size;
  i64 live_count, live_size;
  // These two hold at the peak of size `peak_seen`. At any later peak, the live figures hold.
  i64 peak_count, peak_size;
  u64 peak_seen;
  u64 first_time, change_time;
  i64 live_births;  // the sum of the live blocks' times of birth
  i64 history_size; // the live size in its last HISTORY record
  struct lifetimes freed;
  u64 accesses; // in an instrumented process, the address of its access figures
};

// HISTORY: from this time on, the owner's tally of this context had this live size.
struct change {
  u64 context : CONTEXT_BITS;
  u64 time : 64 - CONTEXT_BITS;
  i64 live_size;
};

// LIVE_LIFETIMES: the blocks that were live at the end, as if they had been freed then.
struct live_lifetimes {
  u64 context;
  struct lifetimes lifetimes;
};

// OWN_MEMORY: a `struct range` for each anonymous mapping that the recorder has made.

// COUNTERS: the addresses that `memprof run` needs to read live blocks' accesses from outside.
struct counters {
  u64 header, shadow;
  u64 chunks; // see cells.c; 0 if there are no cells
};

struct figure {
  u64 total, least, most;
};

// ACCESSES: of the blocks of one context that were freed in one lane. The densities are LLVM's.
// LIVE_ACCESSES: the same for those that were live at the end. Like all the tables below, it
// counts only if HAS_LIVE_LIFETIMES is set.
struct access_sums {
  u64 context, count;
  struct figure accesses, density, lifetime_density;
  u64 spare_size;
};

// HISTOGRAM_RUNS: the next `length` u64 of HISTOGRAM_COUNTS are a context's cells from `first` on.
// All other cells are 0. BYTE_USE_RUNS does the same for the u16 of BYTE_USES, one for each byte.
struct run {
  u64 context, first, length;
};

// LEAKS: for each context that has any, its live blocks that nothing reaches.
struct leak {
  u64 context;
  u64 leaked_size, leaked_count;
  u64 lost_size;    // of those that no other leaked block reaches, and of one block of each cycle
  u64 dragged_size; // of the leaked blocks, of any context, that the lost ones reach
};

// SCAN_FACTS: what a scan from outside needs to know. Written only for `run --holders`.
struct scan_facts {
  struct range c_library, recorder;
  u64 main_thread_pointer;
};
