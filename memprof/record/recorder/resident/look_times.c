#include "resident/look_times.h"

#include "file/options.h"
#include "resident/looks.h"

#include <signal.h>

// Times are in microseconds.
enum {
  LEAST_GAIN = 256 << 10,       // over the largest look's RSS
  READING_INTERVAL = 10000,     // of the RSS, while nothing falls
  LEAST_FALL_INTERVAL = 400,    // the same, before a fall
  BYTES_PER_MICROSECOND = 2000, // the RSS cannot rise much faster
  LEAST_PLATEAU = 20000,
  LEAST_ROUTINE_INTERVAL = 250000,
  GRACE = 300000, // added to the program's CPU time, so that a short run can afford some looks
};

static struct schedule {
  u32 lock;
  u64 largest_rss;            // at a look; at first, the RSS at the start
  u64 read_at;                // when the RSS was last read
  u64 level, level_since;     // the RSS has stayed near or below this level since then
  u64 looked_at, cost, spent; // the time and the CPU time of the last look, and that of all
  u64 cpu_time; // of the process, when the RSS was last above that of the largest look
  i64 mapped_fall;
} times;

static u64 microseconds(void) {
  return (nanoseconds(CLOCK_MONOTONIC) - process.header->start_time) / 1000;
}

static u64 cpu_microseconds(void) { return nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1000; }

// A forked child expects a look to cost as much as it did in its parent.
void begin_look_times(void) {
  times = (struct schedule){.largest_rss = process.header->rss[0], .cost = times.cost};
}

// The thousandths of the CPU time that looks have taken. Sampling is meant to cost less.
static u64 load(void) {
  return 1000 * times.spent * (options.sample_size ? 8 : 1) / (times.cpu_time + GRACE);
}

static u64 gain_of(u64 thousandths) {
  return larger(times.largest_rss / 1000 * thousandths, LEAST_GAIN);
}

// By how much the RSS must have risen for a look at what may be its peak.
static u64 gain_at_peak(void) {
  enum { LEAST = 10, USUAL_MOST = 20, HEAVY_LOAD = 100 };
  return gain_of(load() > HEAVY_LOAD ? load() : larger(LEAST, smaller(load(), USUAL_MOST)));
}

// A look on the way up serves only if the process is killed, so it must be cheap, and sampling
// does without.
static u64 gain_on_the_way(void) { return gain_of(larger(100, smaller(50 * load(), 1000))); }

static i64 fall_limit(void) { return (i64)larger(gain_at_peak() / 2, LEAST_FALL); }

// Signals wait meanwhile, as a handler that allocates could change the page that is being read.
static void look(enum look_kind kind, const struct block *leaving) {
  if (os.is_sandboxed) return;
  u64 start = cpu_microseconds();
  u64 all_signals = UINT64_MAX;
  u64 old_signals = 0;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
  look_at_pages(kind, leaving);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
  times.looked_at = microseconds();
  times.cost = cpu_microseconds() - start;
  times.spent += times.cost;
}

static bool is_new_peak(u64 now, u64 rss, bool is_falling) {
  if (rss > times.level + times.level / 256) {
    times.level = rss;
    times.level_since = now;
  }
  bool has_stopped = now - times.level_since >= larger(LEAST_PLATEAU, 50 * times.cost);
  if (rss < times.largest_rss + LEAST_GAIN || os.is_sandboxed) return false;
  times.cpu_time = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / 1000;
  bool may_be_peak = is_falling || has_stopped;
  if (!may_be_peak && options.sample_size) return false;
  u64 needed = may_be_peak ? gain_at_peak() : gain_on_the_way();
  return rss >= times.largest_rss + needed && (is_falling || now >= 10 * times.cost);
}

static void check_rss(u64 now, bool is_falling, const struct block *leaving) {
  u64 one_percent = times.largest_rss / 100 / BYTES_PER_MICROSECOND;
  u64 interval = is_falling ? larger(one_percent, LEAST_FALL_INTERVAL) : READING_INTERVAL;
  if (now < LOAD(times.read_at) + smaller(interval, READING_INTERVAL) || !try_lock(&times.lock))
    return;
  STORE(times.read_at, now);
  bool is_quiet = LOAD(process.header->ending_kind) == RUNNING && !LOAD(process.is_scanning);
  u64 rss = is_quiet ? resident_bytes() : 0;
  u64 pause = larger(larger(now / 16, 1000 * times.cost), LEAST_ROUTINE_INTERVAL);
  if (rss && (is_new_peak(now, rss, is_falling) || now >= times.looked_at + pause)) {
    bool is_largest = rss >= times.largest_rss + larger(times.largest_rss / 128, LEAST_GAIN);
    if (is_largest) times.largest_rss = rss;
    look(is_largest ? PEAK_LOOK : ROUTINE_LOOK, leaving);
  }
  unlock(&times.lock);
}

void consider_look(struct lane *lane, const struct block *leaving) {
  u64 now = microseconds();
  lane->fall_limit = fall_limit();
  bool is_falling = lane->fall >= lane->fall_limit;
  if (is_falling) lane->fall = 0;
  leave_lane(lane);
  check_rss(now, is_falling, leaving);
}

void look_before_resize(struct lane *lane, const struct block *leaving) {
  leave_lane(lane);
  check_rss(microseconds(), true, leaving);
}

void note_mapped_change(i64 growth) {
  if (thread.has_lane) return;
  u64 now = microseconds();
  i64 fall = LOAD(times.mapped_fall) - growth;
  bool is_falling = fall >= fall_limit();
  STORE(times.mapped_fall, is_falling || fall < 0 ? 0 : fall);
  check_rss(now, is_falling, NULL);
}

// A child that only passes through on its way to exec is not worth a look at all its parent's
// memory, and neither is a brief child of a huge process.
void look_at_the_end(void) {
  enum { AFFORDABLE = 5000, MOST_NAPS = 2000 };
  if (LOAD(process.mode) == PASSING || thread.has_lane) return;
  bool is_exec = process.header->ending_kind == EXEC;
  bool is_brief =
      generation && !times.spent && microseconds() < 10 * larger(times.cost, AFFORDABLE);
  if (is_brief && (is_exec || times.cost > AFFORDABLE) &&
      resident_bytes() < times.largest_rss + times.largest_rss / 16 + 16UL * LEAST_GAIN)
    return;
  // Another thread's look must be over before the leak scan stops that thread.
  for (u32 naps = 0; !try_lock(&times.lock); naps++) {
    if (naps == MOST_NAPS) return;
    sleep_microseconds(1000);
  }
  look(FINAL_LOOK, NULL);
  unlock(&times.lock);
}
