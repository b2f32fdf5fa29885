// Write the live blocks and the pointers to them to a file, from which `run` builds the holders.
// schemas/heap_graph.py declares the layout too, and a test compares them.
#pragma once
#include "scan/target.h"

enum { GRAPH_VERSION = 1 };

struct graph_header {
  char magic[8];
  u64 version;
  u64 freed, newest; // the block that was about to be freed, and the last one made; or 0
  u64 main_thread_pointer;
};

// Then come parts, each of them this head and `size` bytes of records.
enum part_kind { BLOCKS, UNTOUCHED_SIZES, POINTERS, ROOT_POINTERS, AREAS, AREA_NAMES, STACK };
struct graph_part {
  u64 kind, size;
};

struct graph_block {
  u64 address, size;
  u64 vtable; // its first word, if that points to a module's constants
  u32 context, birth;
};

// A distance in a block stops at UINT32_MAX.
struct graph_pointer {
  u32 source, source_word, target, target_offset;
};

struct graph_root_pointer {
  u64 address;
  u32 target, target_offset;
};

// One for each STACK part. The words from `start` on follow, so that its frames can be found.
struct graph_stack {
  u64 start, end, thread_pointer;
  u64 pc, sp, saved_registers; // as in struct scanned_thread
};

// Call it after `find_roots`. `untouched_size` is null if accesses are not counted.
bool write_graph(const char *path, struct graph_header header, u64 (*untouched_size)(u64, u64));
