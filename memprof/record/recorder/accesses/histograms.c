#include "accesses/histograms.h"

#include "accesses/used_pages.h"

static struct range range_of_counts(const struct histogram *histogram) {
  return (struct range){(u64)histogram->counts, (u64)(histogram->counts + histogram->length)};
}

static struct range range_of_uses(const struct histogram *histogram) {
  u64 length = smaller(histogram->length, MOST_USE_CELLS);
  return (struct range){(u64)histogram->uses, (u64)(histogram->uses + length)};
}

// Only what is not zero is written, so the unused parts of a long histogram take no memory.
void add_histogram(struct histogram *sum, const struct histogram *other) {
  struct used_pages walk;
  struct range part;
  start_used_pages(&walk, range_of_counts(other));
  while (next_used_page(&walk, &part))
    for (const u64 *count = (u64 *)part.start; (u64)count < part.end; count++)
      if (*count) sum->counts[count - other->counts] += *count;
  start_used_pages(&walk, range_of_uses(other));
  while (next_used_page(&walk, &part))
    for (const struct cell_use *use = (void *)part.start; (u64)use < part.end; use++)
      if (is_used(use)) add_use(&sum->uses[use - other->uses], use);
}

void clear_histogram(struct histogram *histogram) {
  if (!histogram->length) return;
  clear_range(range_of_counts(histogram).start, range_of_counts(histogram).end);
  clear_range(range_of_uses(histogram).start, range_of_uses(histogram).end);
  histogram->length = 0;
}

bool lengthen_histogram(struct histogram *histogram, u64 cells, struct arena *arena) {
  if (UNLIKELY(cells > histogram->capacity)) {
    struct histogram longer = {0, larger(cells, 2 * histogram->capacity), NULL, NULL};
    u64 uses_size = smaller(longer.capacity, MOST_USE_CELLS) * sizeof *longer.uses;
    u64 size = uses_size + longer.capacity * sizeof *longer.counts;
    u64 room = (u64)take_from_arena(arena, size + sizeof *longer.uses, NOT_INHERITED);
    if (!room) return false;
    longer.uses = (void *)round_up(room, sizeof *longer.uses); // so that none lies on two pages
    longer.counts = (u64 *)((u64)longer.uses + uses_size);
    add_histogram(&longer, histogram);
    longer.length = histogram->length;
    clear_histogram(histogram);
    *histogram = longer;
  }
  histogram->length = larger(histogram->length, cells);
  return true;
}
