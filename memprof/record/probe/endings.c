// The ways in which a program ends or asks for a dump, other than by a signal.
#include "probe.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *module);

// A child of vfork shares our memory, and has nothing of its own to report.
bool has_own_profile(void) {
  if (process.state != RECORDING || !runtime.destructor) return false;
  notice_fork();
  return process.pid == (u64)SYSTEM(getpid);
}

static void save(struct ending ending) {
  int error = errno;
  bool is_in_place = ending.kind == RUNNING && writes_to_stream();
  enum outcome outcome = is_in_place ? NO_HELPER : save_by_helper(ending, MOST_ATTEMPTS);
  if (outcome == NO_HELPER) save_in_place(ending);
  if (outcome == BUSY) leave_note(".stuck", process.name);
  errno = error;
}

static void save_at_exit(int status, void *unused) {
  (void)unused;
  if (!has_own_profile()) return;
  die_of_deferred_signal();
  if (!process.generation || totals.alloc_count) save((struct ending){EXIT, (u8)status});
}

static int save_on_request(void) {
  if (has_own_profile()) save((struct ending){RUNNING, 0});
  return 0;
}

// The runtime has met a fatal error, such as a request for more memory than there is.
static void save_at_death(void) {
  if (has_own_profile()) save_by_helper((struct ending){CRASH, 0}, MOST_ATTEMPTS);
}

// Ours is the first handler, so it runs last: after the destructors of all libraries.
bool watch_endings(void) {
  if (!divert_dump_function(save_on_request)) return false;
  on_exit(save_at_exit, NULL);
  // By hand, a dump would take the place of the runtime's message, which goes to the same file.
  if (process.folder.text[0]) on_runtime_death(save_at_death);
  return true;
}

// The runtime dumps from its allocator's destructor. We keep that one, to call it ourselves.
EXPORTED int __cxa_atexit(void (*function)(void *), void *argument, void *module) {
  start_probe(environ); // in case another library was initialized first
  if (process.state != RECORDING || !is_runtime_allocator(argument))
    return NEXT(__cxa_atexit)(function, argument, module);
  runtime.destructor = function;
  return 0;
}

EXPORTED void _exit(int status) {
  save_at_exit(status, NULL);
  for (;;) SYSTEM(exit_group, status);
}

EXPORTED void _Exit(int status) { _exit(status); }
