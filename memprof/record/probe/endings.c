// The ways in which a program ends or asks for a dump, other than by a signal.
#include "probe.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

// A child of vfork shares our memory, and has nothing of its own to report.
bool has_own_profile(void) {
  if (process.state != RECORDING || !runtime.destructor) return false;
  notice_fork();
  return process.pid == (u64)SYSTEM(getpid);
}

static void save(struct ending ending) {
  int error = errno;
  enum outcome outcome = save_by_helper(ending, MOST_ATTEMPTS);
  if (outcome == NO_HELPER) save_in_place(ending);
  if (outcome == BUSY) note_loss(".stuck");
  errno = error;
}

static void save_at_exit(int status, void *unused) {
  (void)unused;
  if (!has_own_profile()) return;
  die_of_received_signal();
  if (!process.generation || totals.peak_size) save((struct ending){EXIT, (u8)status});
  die_of_received_signal();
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
  check_sum_of_accesses();
  runtime.destructor = function;
  return 0;
}

EXPORTED void _exit(int status) {
  save_at_exit(status, NULL);
  for (;;) SYSTEM(exit_group, status);
}

EXPORTED void _Exit(int status) { _exit(status); }

EXPORTED void quick_exit(int status) {
  save_at_exit(status, NULL);
  NEXT(quick_exit)(status);
  __builtin_unreachable();
}

// The calls below end this program's heap if they succeed, so it is saved first.
static int go_on(int status) {
  if (has_own_profile()) process.has_ended = false;
  return status;
}

EXPORTED int daemon(int keeps_folder, int keeps_streams) {
  save_at_exit(0, NULL);
  return go_on(NEXT(daemon)(keeps_folder, keeps_streams));
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[]) {
  // A shell tries each folder of the PATH.
  if (has_own_profile() && SYSTEM(access, path, F_OK) != -ENOENT) save_at_exit(0, NULL);
  return go_on(NEXT(execve)(path, words, environment));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[]) {
  save_at_exit(0, NULL);
  return go_on(NEXT(execvpe)(name, words, environment));
}

EXPORTED int fexecve(int file, char *const words[], char *const environment[]) {
  save_at_exit(0, NULL);
  return go_on(NEXT(fexecve)(file, words, environment));
}

// libc's other forms call its own execve, and not ours.
EXPORTED int execv(const char *path, char *const words[]) { return execve(path, words, environ); }

EXPORTED int execvp(const char *name, char *const words[]) { return execvpe(name, words, environ); }

typedef int exec_function(const char *, char *const[], char *const[]);

static int exec_list(exec_function *exec, const char *path, const char *first, va_list *rest,
                     bool has_environment) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, *rest);
  for (const char *word = first; word; word = va_arg(counted, const char *)) count++;
  va_end(counted);
  char *words[count];
  words[0] = (char *)first;
  for (size_t number = 1; number < count; number++) words[number] = va_arg(*rest, char *);
  return exec(path, words, has_environment ? va_arg(*rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                                              \
  EXPORTED int name(const char *path, const char *first, ...) {                                    \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int status = exec_list(exec, path, first, &rest, has_environment);                             \
    va_end(rest);                                                                                  \
    return status;                                                                                 \
  }
DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)
