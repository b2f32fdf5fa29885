// Live bytes by context: now, at the heap's peak, and over time. All under the lock on the counts.
#include "probe.h"

enum { MOST_SAMPLES = 256 }; // then every other one goes, and the interval doubles

struct row {
  u64 peak_number;  // of the peak that `context.peak_*` belong to
  u32 next_changed; // since the last sample
  bool has_changed;
  struct context context;
  u64 sampled_size;
  u64 last_change; // while the timeline is halved: 1 + where that is
} __attribute__((aligned(CACHE_LINE))); // all that an allocation changes is in the first line

struct totals totals;
static struct buffer rows; // by stack id; the runtime numbers its stacks from 1
static u64 start_time, now, interval;
static u32 first_changed;

static struct row *row_of(u32 stack_id) { return (struct row *)rows.data + stack_id; }

static u64 sample_count(void) { return totals.samples.size / sizeof(struct sample); }

// The old tables are left alone: at a fork, another thread may have been moving them.
void reset_contexts(void) {
  struct sample nothing_yet = {0, 0, resident_bytes()};
  totals = (struct totals){.sample_after_peak = 1};
  rows = (struct buffer){0};
  now = first_changed = 0;
  interval = 1;
  start_time = milliseconds(CLOCK_MONOTONIC);
  if (!append(&totals.samples, &nothing_yet, sizeof nothing_yet)) process.is_abandoned = true;
}

// A row that has not changed since the latest peak still holds what it held then.
static void catch_up_with_peak(struct row *row) {
  if (row->peak_number == totals.peak_number) return;
  row->peak_number = totals.peak_number;
  row->context.peak_size = row->context.live_size;
  row->context.peak_count = row->context.live_count;
}

__attribute__((noinline)) static bool grow_rows(size_t size) {
  if (!reserve(&rows, size)) {
    process.is_abandoned = true;
    return false;
  }
  rows.size = size;
  return true;
}

static inline struct context *context_to_change(u32 stack_id) {
  size_t end = ((size_t)stack_id + 1) * sizeof(struct row);
  if (__builtin_expect(end > rows.size, 0) && !grow_rows(end)) return NULL;
  struct row *row = row_of(stack_id);
  catch_up_with_peak(row);
  if (!row->has_changed && stack_id) {
    row->has_changed = true;
    row->next_changed = first_changed;
    first_changed = stack_id;
  }
  return &row->context;
}

// Another core has often written it last. This way it travels together with the lock.
void prefetch_context(u32 stack_id) {
  __asm__ volatile("prefetchw (%0)" : : "r"(row_of(stack_id)));
}

void count_allocation(u32 stack_id, u64 size) {
  struct context *context = context_to_change(stack_id);
  if (!context) return;
  context->alloc_count++;
  context->total_size += size;
  context->live_count++;
  context->live_size += size;
  totals.live_size += size;
  if ((int64_t)totals.live_size > (int64_t)totals.peak_size) {
    totals.peak_size = totals.live_size;
    totals.peak_time = now;
    totals.sample_after_peak = sample_count();
    totals.peak_number++;
  }
}

void count_free(u32 stack_id, u64 size) {
  struct context *context = context_to_change(stack_id);
  if (!context) return;
  context->live_count--;
  context->live_size -= size;
  totals.live_size -= size;
}

// With no branch on their kind, which is hard to predict.
void count_postings(const struct posting *postings, u32 *next, u32 end) {
  u64 live_size = totals.live_size;
  for (u32 number = *next; number < end; number++) {
    struct posting posting = postings[number];
    *next = number + 1;
    struct context *context = context_to_change(posting.stack_id);
    if (!context) return;
    u64 size = (u64)(int64_t)posting.size;
    u64 is_made = posting.size > 0;
    context->alloc_count += is_made;
    context->total_size += is_made * size;
    context->live_count += 2 * is_made - 1;
    context->live_size += size;
    totals.live_size = live_size += size;
  }
}

// The densities are as LLVM defines them.
void count_use(u32 stack_id, u64 size, u64 accesses, u64 lifetime) {
  struct context *context = context_to_change(stack_id);
  if (!context) return;
  u64 density = accesses * 100 / size;
  context->total_access_count += accesses;
  context->total_lifetime += lifetime;
  context->total_access_density += density;
  context->total_lifetime_access_density += density * 1000 / (lifetime ? lifetime : 1);
}

static void take_sample(u64 time, u64 rss) {
  bool fits = true;
  while (first_changed) {
    struct row *row = row_of(first_changed);
    struct change change = {first_changed, (u32)sample_count(),
                            (int64_t)(row->context.live_size - row->sampled_size)};
    if (change.delta) fits &= append(&totals.changes, &change, sizeof change);
    row->sampled_size = row->context.live_size;
    row->has_changed = false;
    first_changed = row->next_changed;
  }
  struct sample sample = {time, totals.live_size, rss};
  if (!append(&totals.samples, &sample, sizeof sample) || !fits) process.is_abandoned = true;
}

// There is an odd number of samples, and the even ones stay.
static void halve_timeline(void) {
  struct sample *samples = totals.samples.data;
  u64 count = sample_count() / 2 + 1;
  for (u64 number = 1; number < count; number++) samples[number] = samples[2 * number];
  totals.samples.size = count * sizeof *samples;
  totals.sample_after_peak = (totals.sample_after_peak + 1) / 2;
  interval *= 2;

  struct change *changes = totals.changes.data;
  u64 merged = 0;
  for (u64 number = 0; number < totals.changes.size / sizeof *changes; number++) {
    struct change change = changes[number];
    struct row *row = row_of(change.stack_id);
    change.sample = (change.sample + 1) / 2;
    if (row->last_change && changes[row->last_change - 1].sample == change.sample) {
      changes[row->last_change - 1].delta += change.delta;
    } else {
      changes[merged++] = change;
      row->last_change = merged;
    }
  }
  u64 kept = 0;
  for (u64 number = 0; number < merged; number++) {
    row_of(changes[number].stack_id)->last_change = 0;
    if (changes[number].delta) changes[kept++] = changes[number];
  }
  totals.changes.size = kept * sizeof *changes;
}

static void take_due_samples(u64 rss) {
  post_all_ledgers();
  while (sample_count() * interval <= now && !process.is_abandoned) {
    take_sample(sample_count() * interval, rss);
    if (sample_count() > MOST_SAMPLES) halve_timeline();
  }
}

// Called before a change, so the heap is as it was at all the samples that are due.
void advance_timeline(void) {
  now = milliseconds(CLOCK_MONOTONIC) - start_time;
  if (sample_count() * interval <= now) take_due_samples(resident_bytes());
}

void finish_timeline(u64 rss) {
  now = milliseconds(CLOCK_MONOTONIC) - start_time;
  take_due_samples(rss);
  take_sample(now + 1, rss);
}

bool append_contexts(struct buffer *out) {
  u64 row_count = rows.size / sizeof(struct row);
  u64 count = 0;
  for (u32 id = 0; id < row_count; id++) count += row_of(id)->context.alloc_count > 0;
  bool fits = append(out, &count, sizeof count);
  for (u64 id = 0; id < row_count; id++) {
    struct row *row = row_of((u32)id);
    if (!row->context.alloc_count) continue;
    catch_up_with_peak(row);
    fits = fits && append(out, &id, sizeof id) && append(out, &row->context, sizeof row->context);
  }
  return fits;
}
