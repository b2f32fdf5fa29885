#include "raw/raw_dump.h"

#include "accesses/shadow.h"
#include "file/process.h"
#include "raw/raw_contexts.h"
#include "system/images.h"

#include <errno.h>
#include <string.h>

static const u64 RAW_MAGIC = 0xFF6D70726F667281;

// A first pass, with no file, only measures.
static struct {
  long file;
  u64 size, buffered;
  bool has_failed;
  char buffer[1 << 16];
} out;

static void flush(void) {
  for (u64 at = 0; !out.has_failed && at < out.buffered;) {
    long written = SYSTEM(write, out.file, out.buffer + at, out.buffered - at);
    out.has_failed = written <= 0 && written != -EINTR;
    at += written > 0 ? (u64)written : 0;
  }
  out.buffered = 0;
}

static void put(const void *bytes, u64 size) {
  out.size += size;
  for (u64 at = 0, part = 0; out.file >= 0 && at < size; at += part) {
    if (out.buffered == sizeof out.buffer) flush();
    part = smaller(size - at, sizeof out.buffer - out.buffered);
    memcpy(out.buffer + out.buffered, (const char *)bytes + at, part);
    out.buffered += part;
  }
}

static void put64(u64 value) { put(&value, sizeof value); }

static void put32(u64 value) {
  u32 narrow = (u32)smaller(value, UINT32_MAX);
  put(&narrow, sizeof narrow);
}

static void align(void) { put(&(u64){0}, -out.size % sizeof(u64)); }

// Before version 3, a segment is a line of /proc/self/maps.
static void put_mapping(const struct segment *segment) {
  struct image image;
  const Elf64_Phdr *part =
      find_image(segment->start, &image) ? find_part(&image, PT_LOAD, segment->start) : NULL;
  put64(segment->start / PAGE * PAGE);
  put64(round_up(segment->end, PAGE));
  put64(part ? part->p_offset / PAGE * PAGE : 0);
  put((u8[sizeof segment->build_id]){0}, sizeof segment->build_id);
}

static const struct segment *next_segment(struct cursor *cursor) {
  const struct segment *segment = next_record(cursor, sizeof *segment);
  if (segment) cursor->at += round_up(segment->path_size, sizeof(u64));
  return segment;
}

static void put_segments(const struct summary *summary, u64 version) {
  struct cursor cursor = records_in(summary, MODULES);
  u64 count = 0;
  while (next_segment(&cursor)) count++;
  put64(count);
  cursor = records_in(summary, MODULES);
  for (const struct segment *segment = NULL; (segment = next_segment(&cursor));)
    version < 3 ? put_mapping(segment) : put(segment, offsetof(struct segment, path_size));
}

// Version 5 has 12 bits of a count, rounded, and 4 bits that say how far they are shifted.
static void put_count(u64 count, u64 version) {
  enum { BITS = 12, MOST = (1 << BITS) - 1, MOST_SHIFT = 15 };
  u64 shift = 0;
  if (version == 4) {
    put64(count);
    return;
  }
  while (shift < MOST_SHIFT && (count + (1UL << shift >> 1)) >> shift > MOST) shift++;
  u16 cell = (u16)(shift << BITS | smaller((count + (1UL << shift >> 1)) >> shift, MOST));
  put(&cell, sizeof cell);
}

static void put_histogram(const struct context_sums *sums, u64 length, u64 version) {
  const u64 *counts = sums->counts;
  u64 cell = 0;
  for (const struct run *run = sums->runs; run < sums->runs + sums->run_count; run++) {
    for (; cell < run->first; cell++) put_count(0, version);
    for (; cell < run->first + run->length; cell++) put_count(*counts++, version);
  }
  for (; cell < length; cell++) put_count(0, version);
}

static void put_density(const struct figure *density) {
  put64(density->total);
  put32(density->least);
  put32(density->most);
}

static void put_mib(const struct context_sums *sums, u64 version) {
  const struct lifetimes *lives = &sums->lifetimes;
  put32(sums->alloc_count);
  put(&sums->accesses.accesses, sizeof sums->accesses.accesses);
  put64(sums->total_size);
  const u64 sizes_and_times[] = {sums->min_size, sums->max_size, lives->last_birth,
                                 lives->last_death};
  for (size_t at = 0; at < COUNT_OF(sizes_and_times); at++) put32(sizes_and_times[at]);
  put64(lives->total);
  const u64 rest[] = {lives->shortest,         lives->longest,         lives->last_alloc_cpu,
                      lives->last_dealloc_cpu, lives->migrations,      lives->overlaps,
                      lives->same_alloc_cpu,   lives->same_dealloc_cpu};
  for (size_t at = 0; at < COUNT_OF(rest); at++) put32(rest[at]);
  put64(0); // DataTypeId
  if (version < 2) return;
  put_density(&sums->accesses.density);
  put_density(&sums->accesses.lifetime_density);
  if (version < 4) return;
  u64 length = round_up(sums->max_size, CELL) / CELL;
  bool has_histogram =
      process.header->flags & (COUNTS_CELLS | HAS_CAPPED_COUNTS) && length <= UINT32_MAX;
  put32(has_histogram ? length : 0);
  put64(0); // LLVM's pointer to the counts
  if (has_histogram) put_histogram(sums, length, version);
}

static void put_stack(const struct summary *summary, u32 leaf) {
  u64 depth = 0;
  for (u32 node = leaf; node; node = summary->nodes[node].parent) depth++;
  put64(depth);
  for (u32 node = leaf; node; node = summary->nodes[node].parent) put64(summary->nodes[node].pc);
}

// The MIBs, or the stacks. Both have the context's number as their id.
static void put_contexts(const struct summary *summary, u64 version, bool are_stacks) {
  u64 count = 0;
  for (u64 at = 0; at < summary->context_count; at++)
    count += summary->contexts[at].alloc_count > 0;
  put64(count);
  for (u64 at = 0; at < summary->context_count; at++) {
    const struct context_sums *sums = &summary->contexts[at];
    if (!sums->alloc_count) continue;
    put64(process.header->first_context + at);
    are_stacks ? put_stack(summary, sums->node) : put_mib(sums, version);
  }
  align();
}

// The same recording, without its unused room and its outdated tables.
static void put_recording(const struct summary *summary) {
  struct header header = *summary->header;
  header.size = sizeof header;
  for (const struct extent *each = NULL; (each = next_extent(summary, each));)
    header.size += sizeof *each + round_up(each->size, sizeof(u64));
  put(&header, sizeof header);
  for (const struct extent *each = NULL; (each = next_extent(summary, each));) {
    struct extent head = *each;
    head.capacity = round_up(head.size, sizeof(u64));
    put(&head, sizeof head);
    put(each + 1, head.size);
    align();
  }
}

struct raw_header {
  u64 magic, version, size, segments, mibs, stacks;
};

static void put_dump(const struct summary *summary, struct raw_header *header, long file) {
  out.file = file;
  out.size = out.buffered = out.has_failed = 0;
  put(header, sizeof *header);
  header->segments = out.size;
  put_segments(summary, header->version);
  header->mibs = out.size;
  put_contexts(summary, header->version, false);
  header->stacks = out.size;
  put_contexts(summary, header->version, true);
  put_recording(summary);
  header->size = out.size;
  flush();
}

bool write_dump(long file, u64 version, u64 most_bytes) {
  struct summary summary;
  struct raw_header header = {.magic = RAW_MAGIC, .version = version};
  if (!summarize(&summary)) return false;
  put_dump(&summary, &header, -1);
  bool fits = header.size <= most_bytes;
  if (fits) put_dump(&summary, &header, file);
  release_summary(&summary);
  return fits && !out.has_failed;
}
