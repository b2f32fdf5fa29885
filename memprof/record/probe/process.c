// The probe's start, a forked child's new start, and the lock on all that is counted.
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

enum {
  SPINS = 40,
  PAUSES_IN_SPIN = 8, // each look takes the lock's cache line from its holder
  YIELDS = 20,
  NAP_MICROSECONDS = 100,
  NAPS_FOR_LOCK = 100000, // ten seconds or more
  NAPS_FOR_FORK = 2000,
  NAPS_FOR_PATH = 10000,
  SETTLING_MICROSECONDS = 1000,
};

struct process process;
PER_THREAD char thread_identity;

// A signal handler can interrupt the lock's holder, and need never return to it.
bool wait_for_counts(void) {
  if (LOAD(totals.counting_thread) == this_thread()) return false;
  for (int naps = 0; LOAD(process.unforked->forks_under_way) && naps < NAPS_FOR_FORK; naps++)
    sleep_microseconds(NAP_MICROSECONDS);
  for (int round = 0; round < SPINS + YIELDS + NAPS_FOR_LOCK && !process.is_abandoned; round++) {
    if (!LOAD(totals.counting_thread) && try_lock(&totals.counting_thread)) return true;
    if (round < SPINS)
      for (int pause = 0; pause < PAUSES_IN_SPIN; pause++) __builtin_ia32_pause();
    else if (round < SPINS + YIELDS)
      SYSTEM(sched_yield);
    else
      sleep_microseconds(NAP_MICROSECONDS);
  }
  process.is_abandoned = true;
  return false;
}

// The token keeps apart processes that have one PID, in turn or in different namespaces.
void name_in_folder(struct path *path, const char *suffix) {
  path->text[0] = '\0';
  add_text(path, process.folder.text);
  add_text(path, "/");
  add_number(path, process.pid);
  add_text(path, "-");
  add_number(path, process.token);
  add_text(path, suffix);
}

// Tells `memprof run` of this process. The name alone gets through when the disk is full.
void leave_note(const char *suffix, const char *text) {
  static struct path path; // too large for the stack of a small thread
  if (!process.folder.text[0]) return;
  name_in_folder(&path, suffix);
  long file = SYSTEM(open, path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (file < 0) return;
  SYSTEM(write, file, text, strlen(text));
  SYSTEM(close, file);
}

void note_loss(const char *suffix) {
  static const char line[] = "memprof: warning: the probe could not write this process's profile\n";
  leave_note(suffix, process.name);
  if (!process.folder.text[0]) SYSTEM(write, 2, line, sizeof line - 1);
}

static void take_identity(void) {
  process.pid = (u64)SYSTEM(getpid);
  process.token = random_number();
  process.has_ended = false;
  SYSTEM(prctl, PR_GET_NAME, process.name);
}

// What a child inherits is its parent's to report, so it counts from nothing.
void begin_child(void) {
  *process.unforked = (struct unforked){.is_known = true};
  take_identity();
  process.generation++;
  process.flags = (process.flags | IS_FORKED) & ~(u64)MISSED_BLOCKS;
  mend_large_block_list();
  forget_ledgers();
  reset_contexts();
}

// The runtime does not guard its locks against fork, and a child hangs on one that another thread
// held. Our hooks run outside them all, so that is where other threads are asked to wait.
static void before_fork(void) {
  notice_fork();
  __atomic_add_fetch(&process.unforked->forks_under_way, 1, __ATOMIC_SEQ_CST);
  if (has_had_threads()) sleep_microseconds(SETTLING_MICROSECONDS);
  for (int naps = 0; LOAD(process.unforked->is_asking_path) && naps < NAPS_FOR_LOCK; naps++)
    sleep_microseconds(NAP_MICROSECONDS);
}

static void after_fork(void) {
  __atomic_sub_fetch(&process.unforked->forks_under_way, 1, __ATOMIC_SEQ_CST);
}

// This takes a lock of the runtime, so it keeps clear of forks. Only the dumping thread asks.
const char *report_path(void) {
  struct unforked *shared = process.unforked;
  for (int naps = 0;; naps++) {
    __atomic_store_n(&shared->is_asking_path, true, __ATOMIC_SEQ_CST);
    if (!LOAD(shared->forks_under_way) || naps == NAPS_FOR_PATH) break;
    STORE(shared->is_asking_path, false);
    sleep_microseconds(NAP_MICROSECONDS);
  }
  const char *path = runtime_report_path();
  STORE(shared->is_asking_path, false);
  return path;
}

static const char *begin_recording(void) {
  struct buffer page = {0};
  if (!reserve(&page, sizeof(struct unforked))) return "there is no memory for it";
  SYSTEM(madvise, page.data, page.capacity, MADV_WIPEONFORK);
  process.unforked = page.data;
  process.unforked->is_known = true;

  process.state = CHECKING;
  const char *fault = check_runtime();
  if (fault) return fault;
  if (!watch_endings()) return "the system forbids it to divert __memprof_profile_dump";
  if (!is_program_instrumented()) process.flags |= LACKS_ACCESSES;
  pthread_atfork(before_fork, after_fork, begin_child);
  reset_contexts();
  watch_signals();
  return NULL;
}

static void stand_down(const char *reason) {
  static struct path line;
  leave_note(".refused", reason);
  if (process.folder.text[0]) return;
  add_text(&line, "memprof: warning: recording without the probe, as ");
  add_text(&line, reason);
  add_text(&line, "\n");
  SYSTEM(write, 2, line.text, strlen(line.text));
}

void start_probe(char **environment) {
  static const char setting[] = "MEMPROF_PROBE_FOLDER=";
  static bool has_started;
  if (has_started) return;
  has_started = true;
  find_next_definitions();
  if (!has_runtime()) return;
  for (; environment && *environment; environment++)
    if (!strncmp(*environment, setting, sizeof setting - 1))
      add_text(&process.folder, *environment + sizeof setting - 1);
  take_identity();
  const char *fault = begin_recording();
  process.state = fault ? OFF : RECORDING;
  if (fault)
    stand_down(fault);
  else
    leave_note(".began", process.name);
}

// Linked with -z initfirst, this runs before any other library can allocate, and before libc has
// set `environ`.
__attribute__((constructor)) static void on_load(int count, char **words, char **environment) {
  (void)count;
  if (has_static_runtime()) restart_with_one_runtime(words, environment);
  start_probe(environment);
}
