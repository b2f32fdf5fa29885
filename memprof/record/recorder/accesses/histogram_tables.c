#include "accesses/histogram_tables.h"

#include "accesses/cells.h"
#include "accesses/shadow.h"
#include "accesses/used_pages.h"
#include "file/file.h"

// memprof/model/byte_uses.py says what these mean.
enum { CLASS_BITS = 6, CLASSES = 1 << CLASS_BITS, VARIED = CLASSES * CLASSES - 1 };
enum { READ = 1 << 12, WRITTEN = 1 << 13, WRITTEN_UNSEEN = 1 << 14 };
enum { MOST_CLASSED_CELLS = 128 }; // further on, all values but zero count as varied

static struct tables {
  struct rewritable runs, counts, use_runs, uses;
  struct arena arena;
  // For each length of histogram and each offset, the distinct values in order of appearance.
  u8 (*values[MOST_CLASSED_CELLS + 1])[CLASSES];
} tables;

// Counts what the tables need if its pointers are null, and else fills them.
struct output {
  struct run *runs;
  void *items;
  u64 run_count, item_count;
};

void begin_histogram_tables(void) { tables = (struct tables){0}; }

static void add_run(struct output *out, u32 context, u64 first, u64 length) {
  if (out->runs) out->runs[out->run_count] = (struct run){context, first, length};
  out->run_count++;
  out->item_count += length;
}

static void put_counts(struct output *out, u32 context, const struct histogram *histogram) {
  const u64 *counts = histogram->counts;
  struct used_pages walk;
  struct range part;
  start_used_pages(&walk, (struct range){(u64)counts, (u64)(counts + histogram->length)});
  while (next_used_page(&walk, &part)) {
    const u64 *first = (u64 *)part.start;
    const u64 *end = (u64 *)part.end;
    while (first < end && !*first) first++;
    while (first < end && !end[-1]) end--;
    if (first == end) continue;
    if (out->items) copy_bytes((u64 *)out->items + out->item_count, first, (u64)end - (u64)first);
    add_run(out, context, (u64)(first - counts), (u64)(end - first));
  }
}

// The number of a value and its complement. Zero is number 0.
static u16 class_of(u8 value, u64 offset, u64 length) {
  u16 number = 0;
  if (value) {
    length = smaller(length, MOST_CLASSED_CELLS);
    if (offset >= length * CELL) return VARIED;
    if (!tables.values[length])
      tables.values[length] =
          take_from_arena(&tables.arena, length * CELL * CLASSES, NOT_INHERITED);
    if (!tables.values[length]) return VARIED;
    u8 *values = tables.values[length][offset];
    for (number = 1; number < CLASSES && values[number] && values[number] != value;) number++;
    if (number == CLASSES) return VARIED;
    values[number] = value;
  }
  return (u16)(number | (CLASSES - 1 - number) << CLASS_BITS);
}

static u16 use_of_byte(const struct histogram *histogram, u64 offset) {
  const struct cell_use *use = &histogram->uses[offset / CELL];
  u32 byte = 1U << offset % CELL;
  u32 bits = (use->read & byte ? READ : 0) | (use->written & byte ? WRITTEN : 0) |
             (use->unseen & byte ? WRITTEN_UNSEEN : 0);
  if (use->varied & byte) return (u16)(bits | VARIED);
  if (!(use->has_value & byte)) return (u16)bits;
  return (u16)(bits | class_of((u8)(use->value >> offset % CELL * 8), offset, histogram->length));
}

// Each watched context has a run, even if that is empty.
static void put_uses(struct output *out, u32 context, const struct histogram *histogram) {
  if (!has_cells() || !is_watched(context)) return;
  const struct cell_use *uses = histogram->uses;
  struct used_pages walk;
  struct range part;
  add_run(out, context, 0, 0);
  start_used_pages(
      &walk, (struct range){(u64)uses, (u64)(uses + smaller(histogram->length, MOST_USE_CELLS))});
  while (next_used_page(&walk, &part)) {
    const struct cell_use *first = (void *)part.start;
    const struct cell_use *end = (void *)part.end;
    while (first < end && !is_used(first)) first++;
    while (first < end && !is_used(end - 1)) end--;
    if (first == end) continue;
    u64 offset = (u64)(first - uses) * CELL;
    u64 size = (u64)(end - first) * CELL;
    for (u64 at = 0; out->items && at < size; at++)
      ((u16 *)out->items)[out->item_count + at] = use_of_byte(histogram, offset + at);
    add_run(out, context, offset, size);
  }
}

struct table_pair {
  struct rewritable *runs, *items;
  enum extent_kind runs_kind, items_kind;
  u64 item_size;
  void (*put)(struct output *, u32, const struct histogram *);
};

static void put_all(struct output *out, const struct table_pair *pair, struct range contexts,
                    const struct histogram *(*histogram_of)(u32)) {
  for (u32 context = (u32)contexts.start; context < contexts.end; context++) {
    const struct histogram *histogram = histogram_of(context);
    if (histogram && histogram->length) pair->put(out, context, histogram);
  }
}

bool write_histograms(struct range contexts, const struct histogram *(*histogram_of)(u32)) {
  const struct table_pair pairs[] = {
      {&tables.runs, &tables.counts, HISTOGRAM_RUNS, HISTOGRAM_COUNTS, sizeof(u64), put_counts},
      {&tables.use_runs, &tables.uses, BYTE_USE_RUNS, BYTE_USES, sizeof(u16), put_uses},
  };
  for (const struct table_pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
    struct output needed = {0};
    put_all(&needed, pair, contexts, histogram_of);
    u64 runs_size = needed.run_count * sizeof *needed.runs;
    u64 items_size = needed.item_count * pair->item_size;
    struct output out = {begin_rewrite(pair->runs, pair->runs_kind, 0, runs_size),
                         begin_rewrite(pair->items, pair->items_kind, 0, items_size), 0, 0};
    if (!out.runs || !out.items) return false;
    put_all(&out, pair, contexts, histogram_of);
    publish_rewrite(pair->runs, runs_size);
    publish_rewrite(pair->items, items_size);
  }
  return true;
}
