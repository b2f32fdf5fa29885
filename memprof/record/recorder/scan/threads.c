#include "scan/threads.h"

#include "system/text.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
  NAP_MICROSECONDS = 100,
  MOST_NAPS = 20000,
  MOST_NAPS_FOR_RUNNING = 50,
  VECTOR_REGISTER_BYTES = PAGE
};

struct list scanned_threads, root_words;

static bool found_new;
static u32 naps;

static struct scanned_thread *newest_thread(void) {
  return ITEMS(scanned_threads, struct scanned_thread) +
         LENGTH(scanned_threads, struct scanned_thread) - 1;
}

static bool add_thread(u64 id) {
  for (u64 at = 0; at < LENGTH(scanned_threads, struct scanned_thread); at++)
    if (ITEMS(scanned_threads, struct scanned_thread)[at].id == id) return false;
  PUSH(scanned_threads, struct scanned_thread, .id = id);
  found_new = true;
  return true;
}

// The line is "running", or ends with the stack pointer and the pc.
static void read_system_call(const char *line) {
  struct scanned_thread *added = newest_thread();
  while (*line > ' ') line++;
  while (*line == ' ') {
    added->sp = added->pc;
    added->pc = take_number(&line, 16);
  }
  added->live_from = added->sp ? added->sp - RED_ZONE : 0;
}

static void nap(void) {
  struct timespec time = {0, NAP_MICROSECONDS * 1000L};
  SYSTEM(nanosleep, &time);
}

// A running thread soon waits for the scan, at its next allocation.
static void observe_thread(u64 id) {
  if (!add_thread(id)) return;
  while (for_each_line(open_in_proc("task", id, "syscall"), read_system_call) &&
         !newest_thread()->sp && naps++ < MOST_NAPS_FOR_RUNNING)
    nap();
}

void observe_threads(void) {
  target.is_incomplete = true;
  naps = 0;
  for_each_number(open_in_proc(NULL, 0, "task"), observe_thread);
}

static bool is_alive;

static void read_state(const char *line) {
  const char *state = after_prefix(line, "State:\t");
  if (state) is_alive = *state != 'Z' && *state != 'X';
}

static bool has_ended(u64 id) {
  is_alive = false;
  for_each_line(open_in_proc("task", id, "status"), read_state);
  return !is_alive;
}

static bool wait_until_stopped(struct scanned_thread *seized) {
  int status = 0;
  long waited = 0;
  while (!(waited = SYSTEM(wait4, seized->id, &status, __WALL | WNOHANG)) && naps++ < MOST_NAPS)
    nap();
  if (waited <= 0 || !WIFSTOPPED(status)) return false;
  seized->signal = status >> 16 ? 0 : WSTOPSIG(status);
  return true;
}

static void read_registers(struct scanned_thread *stopped) {
  struct user_regs_struct *registers = extend_list(&root_words, sizeof *registers);
  if (SYSTEM(ptrace, PTRACE_GETREGS, stopped->id, 0, registers)) {
    target.is_incomplete = true;
    return;
  }
  struct frame frame = frame_of_stopped(registers);
  stopped->pc = frame.pc;
  stopped->sp = frame.sp;
  stopped->live_from = frame.sp - RED_ZONE;
  // A stop makes a few calls, such as epoll_wait, fail with EINTR. The program must not see that.
  if (restart_interrupted_call(registers))
    SYSTEM(ptrace, PTRACE_SETREGS, stopped->id, 0, registers);
  u64 vectors[] = {(u64)extend_list(&root_words, VECTOR_REGISTER_BYTES), VECTOR_REGISTER_BYTES};
  SYSTEM(ptrace, PTRACE_GETREGSET, stopped->id, VECTOR_REGISTER_SET, vectors);
}

static void seize_thread(u64 id) {
  if (!add_thread(id)) return;
  // /proc may be that of another PID namespace, so the kernel is asked whose thread this is.
  newest_thread()->is_stopped = !SYSTEM(tgkill, target.pid, id, 0) &&
                                !SYSTEM(ptrace, PTRACE_SEIZE, id) &&
                                !SYSTEM(ptrace, PTRACE_INTERRUPT, id);
}

void stop_threads(void) {
  // The list starts with the thread that asked for the scan.
  target.is_incomplete |= has_ended(newest_thread()->id);
  naps = 0;
  do {
    u64 first = LENGTH(scanned_threads, struct scanned_thread);
    found_new = false;
    target.is_incomplete |= !for_each_number(open_in_proc(NULL, 0, "task"), seize_thread);
    for (u64 at = first; at < LENGTH(scanned_threads, struct scanned_thread); at++) {
      struct scanned_thread *added = &ITEMS(scanned_threads, struct scanned_thread)[at];
      added->is_stopped = added->is_stopped && wait_until_stopped(added);
      if (added->is_stopped)
        read_registers(added);
      else
        target.is_incomplete |= !has_ended(added->id);
    }
  } while (found_new && !target.is_incomplete); // a thread may have started another
}

void resume_threads(void) {
  for (u64 at = 0; at < LENGTH(scanned_threads, struct scanned_thread); at++) {
    const struct scanned_thread *each = &ITEMS(scanned_threads, struct scanned_thread)[at];
    if (each->is_stopped) SYSTEM(ptrace, PTRACE_DETACH, each->id, 0, each->signal);
  }
}

const struct scanned_thread *thread_on(struct range stack) {
  for (u64 at = 0; at < LENGTH(scanned_threads, struct scanned_thread); at++) {
    const struct scanned_thread *each = &ITEMS(scanned_threads, struct scanned_thread)[at];
    if (is_in_range(stack, each->sp)) return each;
  }
  return NULL;
}
