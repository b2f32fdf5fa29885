// The process that is scanned: its files in /proc, and its memory, read without ever faulting.
#pragma once
#include "blocks/block_map.h"
#include "scan/lists.h"

typedef void block_visitor(const struct block *block, void *data);

INTERNAL struct target {
  u64 pid;
  bool shares_memory; // with the scan. Else the scan looks from outside
  bool has_sanitizer;
  bool has_swapped;   // some of its pages
  bool is_incomplete; // a register or a page could not be read, so a pointer may be missed
  u32 first_context;  // blocks with a lower one were inherited from its parent
  struct range c_library;
  // Visits the live blocks, page by page in the order of addresses.
  void (*for_each_block)(block_visitor *visit, void *data);
} target;

void open_target(void);
long open_path(const char *path, int flags);

// Returns a descriptor of /proc/PID/NAME, or of /proc/PID/DIRECTORY/NUMBER[/NAME].
long open_in_proc(const char *directory, u64 number, const char *name);
// These two close the descriptor, and return false if it could not be read.
bool for_each_line(long file, void (*visit)(const char *line));
bool for_each_number(long directory, void (*visit)(u64 number));
u64 take_number(const char **text, u32 base); // skips spaces and "0x", and moves `text` past it

bool read_target(u64 address, void *buffer, u64 size);

// The first address from `range.start` on whose page was ever written, or `range.end`.
u64 skip_unused_pages(struct range range);

// Memory that is being read a piece at a time.
struct span {
  u64 start, end;
  bool is_sparse; // it may have pages that were never written, which a read would map
};
struct piece {
  u64 address, size;
  const u64 *words; // valid until the next piece is read
};

static inline struct span span_of_block(u64 address, u64 size) {
  return (struct span){address, address + size, size > 2UL * PAGE};
}

// Reads the next piece, and takes it off the span, but for its last `overlap` bytes.
struct piece read_piece(struct span *span, u64 overlap);
