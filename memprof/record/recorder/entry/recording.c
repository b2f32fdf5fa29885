#include "entry/recording.h"

#include "accesses/accesses.h"
#include "accesses/live_figures.h"
#include "blocks/blocks.h"
#include "blocks/lifetimes.h"
#include "blocks/pools.h"
#include "blocks/timeline.h"
#include "resident/look_times.h"
#include "resident/looks.h"
#include "resident/mappings.h"
#include "scan/scanning.h"
#include "stacks/contexts.h"

#include <sys/prctl.h>

// What a forked child takes over.
static struct {
  enum mode mode;
  u64 flags, token, pid;
  char name[sizeof process.header->name];
} parent = {.mode = PASSING};

static u32 ending_lock;
static PER_THREAD bool is_ending; // it holds that lock, or waits for it

static void describe_process(struct header *header) {
  if (!generation) SYSTEM(prctl, PR_GET_NAME, parent.name);
  copy_bytes(header->name, parent.name, sizeof header->name);
  header->flags = parent.flags | (generation ? IS_FORKED : 0);
  header->parent_token = parent.token;
  header->parent_pid = generation ? parent.pid : (u64)SYSTEM(getppid);
  header->sample_size = options.sample_size;
  header->block_map = (u64)&heap_blocks;
  parent.token = header->token;
  parent.pid = header->pid;
}

static void begin_process(void) {
  process.pid = (u64)SYSTEM(getpid);
  thread.random = 0;
  begin_mappings();
  ending_lock = 0;
  if (parent.mode == PASSING || !open_file(process.pid, random_number())) return;
  describe_process(process.header);
  begin_memory();
  begin_modules();
  begin_contexts();
  begin_lanes();
  begin_block_map(&heap_blocks);
  begin_lifetimes();
  begin_timeline();
  begin_pools();
  begin_looks();
  begin_look_times();
  begin_accesses();
  begin_scanning();
  if (!process.has_stopped) STORE(process.mode, parent.mode);
}

void begin_recording(enum mode mode, u64 flags) {
  parent.mode = mode;
  parent.flags = flags;
  begin_process();
}

// A sandboxed child is not recorded, as creating its file might kill it.
enum mode begin_in_child(void) {
  enum mode unstarted = UNSTARTED;
  if (__atomic_compare_exchange_n(&process.mode, &unstarted, PASSING, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE)) {
    generation++;
    if (!os.is_sandboxed) begin_process();
  }
  return LOAD(process.mode);
}

bool has_own_recording(void) { return process.header && process.pid == (u64)SYSTEM(getpid); }

static void set_ending(enum ending_kind kind, u64 number) {
  process.header->ending_number = number;
  STORE(process.header->ending_kind, kind);
}

// Adds what only the end can tell. After a failed exec it is called again, so it changes no count.
static void write_final_figures(bool is_last) {
  u64 now = milliseconds();
  mark_time(now, true);
  // A signal handler may have interrupted this thread while it held a lock.
  if (!thread.has_lane) write_live_figures(now, is_last);
}

// Only one thread at a time may write the final figures.
static bool take_ending_lock(void) {
  if (is_ending) return false;
  is_ending = true;
  is_ending = take_lock(&ending_lock);
  return is_ending;
}

static void release_ending_lock(void) {
  unlock(&ending_lock);
  is_ending = false;
}

void finish_recording(enum ending_kind kind, u64 number) {
  if (!has_own_recording()) return;
  set_ending(kind, number);
  if (!take_ending_lock()) return;
  look_at_the_end(); // first, as the scan makes more pages resident
  scan_at_end();
  if (LOAD(process.mode) != PASSING) {
    write_final_figures(true);
    STORE(process.mode, PASSING);
    trim_file();
  }
  release_ending_lock();
}

void expect_ending(enum ending_kind kind, u64 number) {
  if (!has_own_recording()) return;
  set_ending(kind, number);
  if (!take_ending_lock()) return;
  look_at_the_end();
  if (kind != EXEC) scan_at_end();
  if (LOAD(process.mode) != PASSING) write_final_figures(false);
  release_ending_lock();
}

void cancel_ending(void) {
  if (!has_own_recording()) return;
  __atomic_fetch_and(&process.header->flags, ~(u64)(HAS_LIVE_LIFETIMES | HAS_LEAKS),
                     __ATOMIC_RELEASE);
  set_ending(RUNNING, 0);
}
