// The recording file. It is mapped shared, so the kernel keeps it however the process ends, and
// another process can read it at any time. A record never moves once it is written.
//
// A function that finds no room stops the recording, and returns null or false.
#pragma once
#include "file/records.h"

// Creates the file, and sets `process.header`.
bool open_file(u64 pid, u64 token);

u64 file_inode(void);

// Cuts off the unused end of the file. It can still grow afterwards.
void trim_file(void);

static inline void *records_of(struct extent *extent) { return extent + 1; }

// An append-only table. Its user keeps other threads out, and zeroes it in a forked child.
struct table {
  struct extent *last;
};

// Returns zeroed room for a record. Readers see the record only after `commit_record`.
void *reserve_record(struct table *table, enum extent_kind kind, u32 owner, u64 size);
static inline void commit_record(struct extent *extent, u64 size) {
  STORE(extent->size, extent->size + size);
}
bool append_record(struct table *table, enum extent_kind kind, const void *record, u64 size);

// A table that is replaced as a whole. Readers see the old content until `publish_rewrite`.
struct rewritable {
  struct extent *current, *spare;
};

// Returns room for `capacity` bytes or more, which is not zeroed.
void *begin_rewrite(struct rewritable *table, enum extent_kind kind, u32 owner, u64 capacity);
void publish_rewrite(struct rewritable *table, u64 size);
