// Write the raw file and the side file.
//
// The runtime's dump empties its tables, and takes locks that the interrupted thread may hold. So
// a helper does it: a copy of the process, which may spoil its memory and may get stuck. Each dump
// then holds the whole run so far, and replaces the one before.
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RAW_MAGIC 0xFF6D70726F667281

enum {
  HELPER_STACK_BYTES = 1 << 18,
  SETTLING_MICROSECONDS = 1000,
  NAP_MICROSECONDS = 1000,
  NAPS_FOR_HELPER = 600000, // ten minutes or more
  SECONDS_WITHOUT_TRAP = 20,
};

static const char nothing_written[] = ".silent"; // as dump_at_exit=0 asks

// All of these belong to the dumping thread.
static struct path raw_path, side_path, raw_draft, side_draft;
static struct job {
  struct ending ending;
  u64 rss;
} job;
static bool has_emptied_tables; // a dump was made in place, so a later one is not the whole run

static void name_after(struct path *path, const struct path *stem, const char *suffix) {
  *path = *stem;
  add_text(path, suffix);
}

static void begin_job(struct ending ending) {
  job = (struct job){ending, resident_bytes()};
  raw_path.text[0] = '\0';
  if (process.folder.text[0])
    name_in_folder(&raw_path, ".raw");
  else
    add_text(&raw_path, report_path());
  name_after(&side_path, &raw_path, ".probe");
  name_after(&raw_draft, &raw_path, ".draft");
  name_after(&side_draft, &side_path, ".draft");
}

static void run_runtime_dump(void) {
  (job.ending.kind == EXIT ? runtime.destructor : runtime.write_dump)(runtime.allocator);
}

static long create(const struct path *path) {
  return SYSTEM(open, path->text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);
}

static bool write_side_file(long raw_file, u64 raw_size) {
  struct buffer bytes = {0};
  long file = create(&side_draft);
  bool is_whole = file >= 0 && make_side_file(&bytes, job.ending, raw_file, raw_size);
  for (size_t at = 0; is_whole && at < bytes.size;) {
    long written = SYSTEM(write, file, (char *)bytes.data + at, bytes.size - at);
    is_whole = written > 0;
    at += (size_t)written;
  }
  release(&bytes);
  return SYSTEM(close, file) == 0 && is_whole;
}

// Returns the note that says why there are no files, or null.
static const char *write_files(void) {
  struct {
    u64 magic, version, size;
  } head = {0};
  long file = create(&raw_draft);
  if (file < 0) return file == -ENOSPC || file == -EDQUOT ? ".full" : ".unwritable";
  set_runtime_report_file(file);
  run_runtime_dump();
  u64 size = (u64)SYSTEM(lseek, file, 0, SEEK_END);
  if (!size) return SYSTEM(write, file, "", 1) == 1 ? nothing_written : ".full";
  SYSTEM(pread64, file, &head, sizeof head, 0);
  if (head.magic == RAW_MAGIC && head.size != size) return ".full";
  bool has_side = head.magic == RAW_MAGIC; // and not text
  if (has_side && !write_side_file(file, size)) return ".full";
  if (SYSTEM(rename, raw_draft.text, raw_path.text) < 0) return ".unwritable";
  if (has_side) SYSTEM(rename, side_draft.text, side_path.text);
  return NULL;
}

static void remove_drafts(void) {
  if (!raw_path.text[0]) return;
  SYSTEM(unlink, raw_draft.text);
  SYSTEM(unlink, side_draft.text);
}

// The runtime makes its file as soon as it is asked for the name.
static void remove_if_empty(const struct path *path) {
  struct stat status = {0};
  if (!SYSTEM(stat, path->text, &status) && !status.st_size) SYSTEM(unlink, path->text);
}

// This spoils the counts and the counters.
static enum outcome write_last_dump(void) {
  reveal_large_blocks();
  settle_live_blocks();
  finish_timeline(job.rss);
  if (!raw_path.text[0] || has_emptied_tables) {
    run_runtime_dump();
    return SAVED;
  }
  const char *fault = write_files();
  if (fault) remove_if_empty(&raw_path);
  if (fault == nothing_written)
    leave_note(fault, process.name);
  else if (fault)
    note_loss(fault);
  return fault ? FAILED : SAVED;
}

// A fault may mean that part of the heap is kept from copies, by MADV_DONTFORK.
static void give_up(int number) {
  SYSTEM(exit_group, number == SIGSYS || number == SIGALRM ? BUSY : NO_HELPER);
}

// The helper has one thread, so a wait for a lock would be for ever. Make it a signal.
static void trap_waiting(void) {
  static struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_yield, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  };
  static const int faults[] = {SIGSYS, SIGSEGV, SIGBUS, SIGFPE, SIGALRM};
  struct sock_fprog filter = {COUNT_OF(steps), steps};
  struct sigaction action = {.sa_handler = give_up};
  u64 mask = 0;
  for (size_t number = 0; number < COUNT_OF(faults); number++) {
    sigaction(faults[number], &action, NULL);
    mask |= 1UL << (faults[number] - 1);
  }
  SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
  SYSTEM(prctl, PR_SET_NO_NEW_PRIVS, 1);
  if (SYSTEM(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
    SYSTEM(alarm, SECONDS_WITHOUT_TRAP);
}

static int help(void *unused) {
  (void)unused;
  process.state = DUMPING;
  trap_waiting();
  return write_last_dump();
}

static enum outcome wait_for(long helper) {
  int status = 0;
  long ended = 0;
  for (int naps = 0; !ended && naps < NAPS_FOR_HELPER; naps++) {
    sleep_microseconds(NAP_MICROSECONDS);
    ended = SYSTEM(wait4, helper, &status, __WALL | WNOHANG);
  }
  if (!ended) SYSTEM(kill, helper, SIGKILL);
  bool has_answered = ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) >= SAVED;
  return has_answered ? (enum outcome)WEXITSTATUS(status) : FAILED;
}

// Takes the lock, and closes the ledgers by which threads would go on without it.
static bool stop_counting(void) {
  if (!lock_counts()) return false;
  post_all_ledgers();
  return true;
}

// The helper sends no SIGCHLD, and the program's own calls to wait do not see it.
static enum outcome try_helper(int attempt) {
  static u8 stack[HELPER_STACK_BYTES] __attribute__((aligned(16)));
  bool is_locked = stop_counting();
  // Other threads now gather in our hooks, where they hold none of the runtime's locks.
  if (has_had_threads()) sleep_microseconds((long)SETTLING_MICROSECONDS * attempt);
  long helper = process.is_abandoned ? 0 : clone(help, stack + sizeof stack, 0, NULL);
  if (is_locked) unlock_counts();
  if (helper <= 0) return helper ? NO_HELPER : BUSY;
  return wait_for(helper);
}

// One dump at a time, and with no signal handler in between. Returns the old mask of signals.
static u64 take_turn(void) {
  u64 all = UINT64_MAX;
  u64 mask = 0;
  SYSTEM(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
  for (int naps = 0; !try_lock(&process.unforked->dumping_thread) && naps < NAPS_FOR_HELPER; naps++)
    sleep_microseconds(NAP_MICROSECONDS);
  return mask;
}

static void end_turn(u64 mask) {
  STORE(process.unforked->dumping_thread, NULL);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

enum outcome save_by_helper(struct ending ending, int attempts) {
  if (process.unforked->dumping_thread == this_thread()) return FAILED; // a dump in place crashed
  if (has_emptied_tables) return NO_HELPER;
  u64 mask = take_turn();
  enum outcome outcome = SAVED;
  if (!process.has_ended) {
    begin_job(ending);
    outcome = NO_HELPER;
    bool can_replace = ending.kind != RUNNING || raw_path.text[0];
    for (int attempt = 1; can_replace && outcome >= BUSY && attempt <= attempts; attempt++)
      outcome = try_helper(attempt);
    if (outcome != SAVED) remove_drafts();
    process.has_ended = ending.kind != RUNNING && outcome == SAVED;
  }
  end_turn(mask);
  return outcome;
}

// Where there can be no helper, or a stream cannot take back an earlier dump. If the program goes
// on, its dumps are from then on appended as the runtime does it, with no side file.
void save_in_place(struct ending ending) {
  u64 mask = take_turn();
  begin_job(ending);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask); // a signal must still end it
  bool is_locked = stop_counting();
  if (!process.has_ended && !process.is_abandoned) {
    if (ending.kind == RUNNING) {
      has_emptied_tables = true;
      reveal_large_blocks();
      run_runtime_dump();
    } else {
      if (write_last_dump() != SAVED) remove_drafts();
      process.has_ended = true;
    }
    mark_large_blocks();
  }
  if (is_locked) unlock_counts();
  end_turn(mask);
}
