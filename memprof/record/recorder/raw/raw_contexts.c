#include "raw/raw_contexts.h"

#include "file/process.h"
#include "stacks/contexts.h"

#include <sys/mman.h>

static const struct extent *extent_after(const struct summary *summary, const struct extent *last) {
  u64 next = last ? (u64)(last + 1) + last->capacity : (u64)(summary->header + 1);
  return next < (u64)summary->header + summary->file_size ? (const void *)next : NULL;
}

static bool is_outdated(const struct summary *summary, const struct extent *extent) {
  for (const struct extent *other = NULL;
       extent->revision > 0 && (other = extent_after(summary, other));)
    if (other->kind == extent->kind && other->owner == extent->owner &&
        other->revision > extent->revision)
      return true;
  return extent->revision < 0;
}

const struct extent *next_extent(const struct summary *summary, const struct extent *last) {
  do last = extent_after(summary, last);
  while (last && is_outdated(summary, last));
  return last;
}

const void *next_record(struct cursor *cursor, u64 size) {
  while (!cursor->extent || cursor->extent->kind != cursor->kind ||
         cursor->at + size > cursor->extent->size) {
    cursor->extent = next_extent(cursor->summary, cursor->extent);
    cursor->at = 0;
    if (!cursor->extent) return NULL;
  }
  cursor->at += size;
  return (const char *)(cursor->extent + 1) + cursor->at - size;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations
// Declares `record`, and sets it to each record of this kind in turn.
#define FOR_EACH(type, record, summary, kind)                                                      \
  struct cursor record##_cursor = records_in(summary, kind);                                       \
  for (const type *record = NULL; (record = next_record(&record##_cursor, sizeof *record));)
// NOLINTEND(bugprone-macro-parentheses)

static struct context_sums *sums_of(const struct summary *summary, u64 context) {
  return &summary->contexts[context - summary->header->first_context];
}

static void add_lifetimes(struct lifetimes *sum, const struct lifetimes *other) {
  if (!other->count) return;
  sum->shortest = sum->count ? (u32)smaller(sum->shortest, other->shortest) : other->shortest;
  sum->longest = (u32)larger(sum->longest, other->longest);
  sum->count += other->count;
  sum->total += other->total;
  sum->migrations += other->migrations;
  sum->overlaps += other->overlaps;
  sum->same_alloc_cpu += other->same_alloc_cpu;
  sum->same_dealloc_cpu += other->same_dealloc_cpu;
  if (other->last_death < sum->last_death) return;
  sum->last_birth = other->last_birth;
  sum->last_death = other->last_death;
  sum->last_alloc_cpu = other->last_alloc_cpu;
  sum->last_dealloc_cpu = other->last_dealloc_cpu;
}

static void add_tally(struct context_sums *sums, const struct tally *tally) {
  add_lifetimes(&sums->lifetimes, &tally->freed);
  if (!tally->alloc_count) return;
  sums->min_size = sums->alloc_count ? smaller(sums->min_size, tally->min_size) : tally->min_size;
  sums->max_size = larger(sums->max_size, tally->max_size);
  sums->alloc_count += tally->alloc_count;
  sums->total_size += tally->total_size;
}

static void add_figures(struct figure *sum, const struct figure *other, bool is_first) {
  sum->total += other->total;
  sum->least = is_first ? other->least : smaller(sum->least, other->least);
  sum->most = larger(sum->most, other->most);
}

static void add_accesses(const struct summary *summary, enum extent_kind kind) {
  FOR_EACH(struct access_sums, other, summary, kind) {
    struct access_sums *sum = &sums_of(summary, other->context)->accesses;
    add_figures(&sum->accesses, &other->accesses, !sum->count);
    add_figures(&sum->density, &other->density, !sum->count);
    add_figures(&sum->lifetime_density, &other->lifetime_density, !sum->count);
    sum->count += other->count;
  }
}

// Both tables are in one extent each, and a context's runs follow each other.
static void find_histograms(const struct summary *summary) {
  struct cursor all_counts = records_in(summary, HISTOGRAM_COUNTS);
  const u64 *counts = next_record(&all_counts, sizeof *counts);
  FOR_EACH(struct run, run, summary, HISTOGRAM_RUNS) {
    struct context_sums *sums = sums_of(summary, run->context);
    if (!sums->run_count++) {
      sums->runs = run;
      sums->counts = counts;
    }
    counts += run->length;
  }
}

static void add_up(const struct summary *summary) {
  u64 count = 0;
  FOR_EACH(struct node, node, summary, NODES) summary->nodes[++count] = *node;
  count = 0;
  FOR_EACH(u32, leaf, summary, CONTEXTS) summary->contexts[count++].node = *leaf;
  FOR_EACH(struct tally, tally, summary, TALLIES)
  add_tally(sums_of(summary, tally->context), tally);
  FOR_EACH(struct live_lifetimes, live, summary, LIVE_LIFETIMES)
  add_lifetimes(&sums_of(summary, live->context)->lifetimes, &live->lifetimes);
  add_accesses(summary, ACCESSES);
  add_accesses(summary, LIVE_ACCESSES);
  find_histograms(summary);
}

bool summarize(struct summary *summary) {
  u64 size = LOAD(process.header->size);
  u64 count = context_limit() - process.header->first_context;
  u64 contexts_size = count * sizeof *summary->contexts;
  long file = SYSTEM(mremap, process.header, 0, round_up(size, PAGE), MREMAP_MAYMOVE);
  if (file < 0) return false;
  // The nodes cannot take more room here than the whole file does.
  long sums = SYSTEM(mmap, 0, contexts_size + size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (sums < 0) {
    SYSTEM(munmap, file, size);
    return false;
  }
  *summary = (struct summary){(void *)file, (void *)sums, (void *)((u64)sums + contexts_size),
                              count,        size,         contexts_size + size};
  add_up(summary);
  return true;
}

void release_summary(const struct summary *summary) {
  SYSTEM(munmap, summary->header, summary->file_size);
  SYSTEM(munmap, summary->contexts, summary->sums_size);
}
