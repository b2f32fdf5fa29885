#include "scan/scanning.h"

#include "accesses/accesses.h"
#include "blocks/blocks.h"
#include "entry/recording.h"
#include "entry/start.h"
#include "file/file_names.h"
#include "resident/mappings.h"
#include "scan/graph.h"
#include "scan/leaks.h"
#include "scan/roots.h"
#include "scan/threads.h"
#include "system/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELPER_STACK_BYTES = 1 << 17, MOST_NAPS = 10000, NAP_MICROSECONDS = 100 };

bool uses_spare_bytes;
PER_THREAD u64 program_stack;

static struct job {
  bool is_at_end, found_leaks;
  struct scanned_thread caller;
  struct range exit_frames; // of libc
  struct graph_header graph;
} job;

static struct rewritable written_leaks;
static u64 next_graph_size;
static u64 newest_block;
static u64 spared_blocks[8];
static u32 spared_count;
static struct range exit_code;
static struct scan_facts facts;

void begin_scanning(void) {
  written_leaks = (struct rewritable){0};
  next_graph_size = 1;
  forget_lists();
  if (!generation) {
    const loaded_module *libc = c_library();
    u64 start = (u64)address_in(libc, "exit");
    exit_code = (struct range){start, start ? start + find_symbol(libc, "exit")->st_size : 0};
    facts = (struct scan_facts){module_around((void *)start), module_around(&job), os.main_thread};
  }
  if (options.holders) append_record(&(struct table){0}, SCAN_FACTS, &facts, sizeof facts);
}

void spare_from_scan(const void *block) {
  u32 at = LOAD(spared_count);
  if (at == COUNT_OF(spared_blocks)) return;
  spared_blocks[at] = (u64)block;
  STORE(spared_count, at + 1);
}

static void visit_heap_blocks(block_visitor *visit, void *data) {
  for_each_block(&heap_blocks, visit, data);
}

static void describe_target(void) {
  target = (struct target){.pid = process.pid,
                           .shares_memory = true,
                           .has_sanitizer = process.header->flags & HAS_SANITIZER,
                           .first_context = (u32)process.header->first_context,
                           .c_library = facts.c_library,
                           .for_each_block = visit_heap_blocks};
}

static void exclude_recorder(void) {
  size_t count = 0;
  const struct range *own = own_mappings(&count);
  for (size_t at = 0; at < count; at++) exclude_from_roots(own[at]);
  exclude_from_roots(facts.recorder);
  exclude_from_roots(job.exit_frames);
}

static void write_graph_as(const char *suffix) {
  static struct path path;
  set_text(&path, recording_path.text);
  add_text(&path, suffix);
  write_graph(path.text, job.graph, counts_accesses ? untouched_bytes : NULL);
}

// Threads are stopped only at the end, since a stop can cut a blocking write short.
static void run_helper(void) {
  open_target();
  *(struct scanned_thread *)extend_list(&scanned_threads, sizeof job.caller) = job.caller;
  job.is_at_end ? stop_threads() : observe_threads();
  if (job.is_at_end)
    copy_bytes(extend_list(&root_words, sizeof spared_blocks), spared_blocks, sizeof spared_blocks);
  exclude_recorder();
  for_each_mapping(note_mapping, NULL);
  find_roots();
  if (job.is_at_end) {
    find_leaks(uses_spare_bytes ? next.malloc_usable_size : NULL);
    job.found_leaks = !target.is_incomplete || !found_leaks.size;
  }
  if (options.holders) write_graph_as(job.is_at_end ? ".end" : ".peak");
  resume_threads();
  SYSTEM(exit_group, 0);
}

// The helper sends no signal when it ends, and the program's calls of wait do not see it.
// Returns its CPU time in ms.
static u64 start_and_await_helper(void) {
  static char stack[HELPER_STACK_BYTES] __attribute__((aligned(16)));
  struct rusage usage = {0};
  // Where Yama restricts ptrace, this allows it to the process's own descendants.
  if (job.is_at_end && !is_single_threaded()) SYSTEM(prctl, PR_SET_PTRACER, process.pid);
  long helper = clone_with_stack(CLONE_VM | CLONE_VFORK, stack + sizeof stack, run_helper);
  while (helper > 0 && SYSTEM(wait4, helper, NULL, __WALL, &usage) == -EINTR) continue;
  return (u64)((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
               (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
}

static bool nap(u32 *naps) {
  sleep_microseconds(NAP_MICROSECONDS);
  return ++*naps < MOST_NAPS;
}

u32 *hold_off_scans(void) {
  u32 *count = &process.resizes[thread.lane % COUNT_OF(process.resizes)][0];
  for (;;) {
    __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
    if (LIKELY(!LOAD(process.is_scanning))) return count;
    leave_resize(count);
    while (LOAD(process.is_scanning)) sleep_microseconds(NAP_MICROSECONDS);
  }
}

// Makes the other threads wait at their next call of the allocator. Returns what `pause_lanes`
// does.
static u32 freeze_heap(void) {
  while (__atomic_exchange_n(&process.is_scanning, true, __ATOMIC_SEQ_CST))
    sleep_microseconds(NAP_MICROSECONDS);
  u32 naps = 0;
  bool is_quiet = true;
  for (size_t at = 0; at < COUNT_OF(process.resizes); at++)
    while (is_quiet && LOAD(process.resizes[at][0])) is_quiet = nap(&naps);
  return is_quiet ? pause_lanes() : 0;
}

// exit's callee has pushed the program's registers, and the rest of its frame is stale.
static struct range find_exit_frames(u64 start) {
  const u64 *words = (const u64 *)(start + KEPT_BELOW_FRAME + 2 * sizeof(u64));
  if (!is_in_range(target.c_library, words[-1])) return (struct range){0, 0};
  for (const u64 *word = words; word < words + 32 && is_readable((u64)word); word++)
    if (is_in_range(exit_code, *word - 1))
      return (struct range){(u64)words, (u64)word - sizeof(struct kept_registers)};
  return (struct range){0, 0};
}

static bool is_on_signal_stack(void) {
  stack_t stack = {0};
  return !SYSTEM(sigaltstack, NULL, &stack) && stack.ss_flags & SS_ONSTACK;
}

static void publish_leaks(void) {
  void *room = begin_rewrite(&written_leaks, LEAKS, 0, found_leaks.size);
  if (!room) return;
  copy_bytes(room, found_leaks.items, found_leaks.size);
  publish_rewrite(&written_leaks, found_leaks.size);
  set_flag(HAS_LEAKS);
}

// Returns its CPU time in ms.
COLD static u64 scan(bool is_at_end, u64 freed) {
  struct kept_registers registers;
  struct frame here = keep_registers(&registers);
  u64 time = 0;
  u64 all_signals = UINT64_MAX;
  u64 old_signals = 0;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
  u32 paused_lanes = freeze_heap();
  if (paused_lanes) {
    describe_target();
    u64 marked = is_at_end ? program_stack : 0;
    u64 live_from = is_on_signal_stack() ? 0 : larger(marked, here.sp);
    job = (struct job){
        .is_at_end = is_at_end,
        .caller = {(u64)SYSTEM(gettid), here.pc, here.sp, live_from, (u64)&registers, false, 0},
        .exit_frames = marked ? find_exit_frames(marked) : (struct range){0, 0},
        .graph = {.freed = freed, .newest = newest_block, .main_thread_pointer = os.main_thread}};
    time = start_and_await_helper();
    if (job.found_leaks && !process.has_stopped) publish_leaks();
    release_lists();
    resume_lanes(paused_lanes);
  }
  STORE(process.is_scanning, false);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
  return time;
}

// A scan needs every block, and makes calls that a sandbox may kill the program for.
static bool may_scan(void) {
  return !options.sample_size && !os.is_sandboxed && !thread.has_lane &&
         LOAD(process.mode) != PASSING;
}

void scan_at_end(void) {
  bool knows_all_blocks = !(process.header->flags & (HAS_OWN_ALLOCATOR | MISSED_BLOCKS));
  if (may_scan() && knows_all_blocks && !thread.is_busy) scan(true, 0);
}

// The first child after unshare(CLONE_NEWPID) is that namespace's init, and must be the program's.
static bool may_have_helper(void) {
  return has_own_recording() &&
         !SYSTEM(faccessat, AT_FDCWD, "/proc/thread-self/ns/pid_for_children", F_OK);
}

// A graph is taken at the first call after the peak has risen by a share. The longer a scan takes,
// the larger that share is.
void consider_graph(const void *freed, const void *made) {
  u64 peak = process.header->peak_size;
  u64 due = LOAD(next_graph_size);
  if (peak >= due && may_scan() &&
      __atomic_compare_exchange_n(&next_graph_size, &due, UINT64_MAX, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_RELAXED)) {
    u64 time = may_have_helper() ? scan(false, (u64)freed) : 0;
    u64 divisor = 32 >> ((time >= 20) + (time >= 100) + (time >= 1000));
    STORE(next_graph_size, peak + 1 + larger(peak / divisor, smaller(peak / 16, 1 << 14)));
  }
  if (made) STORE(newest_block, (u64)made);
}
