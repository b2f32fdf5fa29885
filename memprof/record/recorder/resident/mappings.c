#include "resident/mappings.h"

#include "file/memory.h"
#include "file/process.h"

static struct region first_regions[128];
struct mappings mappings = {first_regions, 0, COUNT_OF(first_regions)};

static u32 lock;
static PER_THREAD bool has_lock;

void begin_mappings(void) {
  if (generation) lock = 0;
}

// Fails in a signal handler that has interrupted the recorder, which may hold any of its locks.
static bool lock_mappings(void) {
  if (has_lock) return false;
  has_lock = true;
  COMPILER_BARRIER();
  return has_lock = take_lock(&lock);
}

static void unlock_mappings(void) {
  unlock(&lock);
  COMPILER_BARRIER();
  has_lock = false;
}

static bool make_room(u64 count) {
  if (count <= mappings.capacity) return true;
  if (!process.header || thread.has_lane) return false;
  struct region *old = mappings.regions;
  struct region *grown = map_memory(4 * mappings.capacity * sizeof *old, INHERITED);
  if (!grown) return false;
  copy_bytes(grown, old, mappings.count * sizeof *old);
  STORE(mappings.regions, grown);
  if (old != first_regions) clear_memory(old, mappings.capacity * sizeof *old);
  mappings.capacity *= 4;
  return true;
}

// Puts `count` regions in the place of those from `first` up to `last`.
static void splice(u64 first, u64 last, const struct region *pieces, u64 count) {
  u64 rest = mappings.count - last;
  if (!make_room(first + count + rest)) return;
  struct region *from = &mappings.regions[last];
  struct region *to = &mappings.regions[first + count];
  for (u64 step = 0; to != from && step < rest; step++) {
    u64 at = to < from ? step : rest - 1 - step;
    to[at] = from[at];
    COMPILER_BARRIER(); // or the loop becomes a call of memmove
  }
  copy_bytes(&mappings.regions[first], pieces, count * sizeof *pieces);
  STORE(mappings.count, first + count + rest);
}

// Appends a region, or joins it to the one above it.
static u64 add_piece(struct region *pieces, u64 count, struct region piece) {
  if (piece.mapper == BY_NOBODY || piece.start >= piece.end) return count;
  struct region *above = count ? &pieces[count - 1] : NULL;
  if (above && above->start == piece.end && above->mapper == piece.mapper &&
      above->context == piece.context) {
    above->start = piece.start;
    return count;
  }
  pieces[count] = piece;
  return count + 1;
}

void set_region(struct region region) {
  if (region.start >= region.end || !lock_mappings()) return;
  // The regions that overlap the new one or touch it.
  u64 first = first_region_from(mappings.regions, mappings.count, region.end);
  u64 last = first;
  while (last < mappings.count && mappings.regions[last].end >= region.start) last++;
  struct region above = first < last ? mappings.regions[first] : (struct region){0};
  struct region below = first < last ? mappings.regions[last - 1] : (struct region){0};
  above.start = larger(above.start, region.end);
  below.end = smaller(below.end, region.start);

  struct region pieces[3];
  u64 count = add_piece(pieces, 0, above);
  count = add_piece(pieces, count, region);
  splice(first, last, pieces, add_piece(pieces, count, below));
  unlock_mappings();
}

struct region region_at(u64 address) {
  struct region found = {0};
  if (!lock_mappings()) return found;
  u64 at = first_region_from(mappings.regions, mappings.count, address);
  if (at < mappings.count && address < mappings.regions[at].end) found = mappings.regions[at];
  unlock_mappings();
  return found;
}

u64 copy_regions(struct region *copy, u64 capacity) {
  if (!lock_mappings()) return UINT32_MAX;
  u64 count = mappings.count;
  if (count <= capacity) copy_bytes(copy, mappings.regions, count * sizeof *copy);
  unlock_mappings();
  return count;
}

void for_each_mapping(void (*visit)(const struct region *, void *), void *data) {
  for (u64 at = 0; at < mappings.count; at++) visit(&mappings.regions[at], data);
}
