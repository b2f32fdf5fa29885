// Reads this process's own recording, and adds up its lanes for each context.
#pragma once
#include "file/records.h"

struct context_sums {
  u32 node;
  u64 alloc_count, total_size, min_size, max_size;
  struct lifetimes lifetimes;
  struct access_sums accesses;
  const struct run *runs; // of its histogram
  const u64 *counts;
  u64 run_count;
};

struct summary {
  const struct header *header; // of all the recording, in one piece
  struct context_sums *contexts;
  struct node *nodes; // by their numbers
  u64 context_count, file_size, sums_size;
};

bool summarize(struct summary *summary); // false if there is no memory
void release_summary(const struct summary *summary);

// The first extent, or the one after `last`, leaving out outdated ones. Null at the end.
const struct extent *next_extent(const struct summary *summary, const struct extent *last);

struct cursor {
  const struct summary *summary;
  enum extent_kind kind;
  const struct extent *extent;
  u64 at;
};

static inline struct cursor records_in(const struct summary *summary, enum extent_kind kind) {
  return (struct cursor){summary, kind, NULL, 0};
}
const void *next_record(struct cursor *cursor, u64 size); // null at the end
