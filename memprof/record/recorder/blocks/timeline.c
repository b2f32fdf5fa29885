#include "blocks/timeline.h"

#include "blocks/tallies.h"

enum { MOST_INTERVALS = RSS_SAMPLES - 1, CALLS_PER_READING = 64, FIRST_HISTORY = 1 << 12 };

static u32 rss_lock;

static u64 interval_at(u64 now) {
  u64 interval = 1;
  while (now / MOST_INTERVALS >= interval) interval *= 2;
  return interval;
}

void begin_timeline(void) {
  rss_lock = 0;
  mark_time(0, false);
}

void mark_time(u64 now, bool is_end) {
  struct header *header = process.header;
  if (!is_end && now <= LOAD(header->last_time) && now) return;
  if (!try_lock(&rss_lock)) return;
  now = larger(now, header->last_time);
  STORE(header->last_time, now);
  for (; header->rss_interval < interval_at(now); header->rss_interval *= 2)
    for (size_t at = 1; at < RSS_SAMPLES; at++)
      header->rss[at] =
          2 * at < RSS_SAMPLES ? larger(header->rss[2 * at - 1], header->rss[2 * at]) : 0;
  u64 *sample = &header->rss[now / header->rss_interval + is_end];
  if (!*sample) *sample = resident_bytes();
  unlock(&rss_lock);
}

void read_precise_clock(struct lane *lane) {
  u64 now = milliseconds();
  lane->calls_until_clock = CALLS_PER_READING;
  if (now == lane->now) return;
  lane->now = now;
  lane->fall_limit = 0;
  lane->interval_start = now & -interval_at(now);
  mark_time(now, false);
}

// Copies the history to its other buffer, with only each tally's last change in each interval.
static bool compact_history(struct lane *lane, u64 capacity) {
  struct extent *old = lane->history.current;
  struct change *kept = begin_rewrite(&lane->history, HISTORY, lane->number, capacity);
  if (!kept) return false;
  u64 interval = interval_at(lane->now);
  u32 count = 0;
  for (u64 at = 0; old && at < old->size / sizeof *kept; at++) {
    struct change change = ((const struct change *)records_of(old))[at];
    u32 *last = &existing_tally(lane, (u32)change.context)->history_position;
    bool is_superseded = *last < count && kept[*last].context == change.context &&
                         ((u64)kept[*last].time ^ (u64)change.time) < interval;
    if (!is_superseded) *last = count++;
    kept[*last] = change;
  }
  publish_rewrite(&lane->history, count * sizeof *kept);
  return true;
}

static bool make_room_in_history(struct lane *lane) {
  const struct extent *history = lane->history.current;
  if (!history) return compact_history(lane, FIRST_HISTORY);
  if (history->size < history->capacity) return true;
  if (!compact_history(lane, history->capacity)) return false;
  history = lane->history.current;
  return 4 * history->size <= 3 * history->capacity || compact_history(lane, 2 * history->size);
}

void add_to_history(struct lane *lane, struct tally *tally) {
  if (!make_room_in_history(lane)) return;
  struct extent *history = lane->history.current;
  struct change *change = (struct change *)((char *)records_of(history) + history->size);
  *change = (struct change){tally->context, tally->change_time, tally->live_size};
  commit_record(history, sizeof *change);
  tally->history_size = tally->live_size;
}
