// Wrappers of the exec family. Each form is wrapped, as libc's do not call each other by name.
#include "entry/fatal_signals.h"
#include "entry/recording.h"
#include "file/notes.h"
#include "system/libc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

struct attempt {
  bool may_succeed;
  u64 pid, time;
};

// A shell tries each directory of the PATH in turn, so a call that must fail is passed over.
static struct attempt before_exec(int folder, const char *name, bool is_searched,
                                  char *const environment[]) {
  struct line path;
  if (!find_program(&path, folder, name, is_searched)) return (struct attempt){0};
  die_if_signalled();
  expect_ending(EXEC, 0);
  struct attempt attempt = {true, (u64)SYSTEM(getpid), note_time()};
  note_launch(attempt.pid, attempt.time, &path, environment);
  return attempt;
}

static int after_failure(struct attempt attempt, int result) {
  if (attempt.may_succeed) {
    withdraw_launch(attempt.pid, attempt.time);
    cancel_ending();
  }
  return result;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[]) {
  struct attempt attempt = before_exec(AT_FDCWD, path, false, environment);
  return after_failure(attempt, libc()->execve(path, words, environment));
}

EXPORTED int execv(const char *path, char *const words[]) {
  struct attempt attempt = before_exec(AT_FDCWD, path, false, environ);
  return after_failure(attempt, libc()->execv(path, words));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[]) {
  struct attempt attempt = before_exec(AT_FDCWD, name, true, environment);
  return after_failure(attempt, libc()->execvpe(name, words, environment));
}

EXPORTED int execvp(const char *name, char *const words[]) {
  struct attempt attempt = before_exec(AT_FDCWD, name, true, environ);
  return after_failure(attempt, libc()->execvp(name, words));
}

EXPORTED int fexecve(int file, char *const words[], char *const environment[]) {
  struct attempt attempt = before_exec(file, "", false, environment);
  return after_failure(attempt, libc()->fexecve(file, words, environment));
}

EXPORTED int execveat(int folder, const char *path, char *const words[], char *const environment[],
                      int flags) {
  struct attempt attempt = before_exec(folder, path, false, environment);
  if (libc()->execveat)
    return after_failure(attempt, libc()->execveat(folder, path, words, environment, flags));
  errno = (int)-SYSTEM(execveat, folder, path, words, environment, flags); // before glibc 2.34
  return after_failure(attempt, -1);
}

enum list_form { PLAIN, SEARCHED, WITH_ENVIRONMENT };

static int exec_list(enum list_form form, const char *name, const char *first, va_list *rest) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, *rest);
  for (const char *word = first; word; word = va_arg(counted, const char *)) count++;
  va_end(counted);
  char *words[count];
  words[0] = (char *)first;
  for (size_t number = 1; number < count; number++) words[number] = va_arg(*rest, char *);
  char **environment = form == WITH_ENVIRONMENT ? va_arg(*rest, char **) : environ;
  struct attempt attempt = before_exec(AT_FDCWD, name, form == SEARCHED, environment);
  const struct libc *next = libc();
  return after_failure(attempt,
                       (form == SEARCHED ? next->execvpe : next->execve)(name, words, environment));
}

#define DEFINE_EXEC_LIST(function, form)                                                           \
  EXPORTED int function(const char *name, const char *first, ...) {                                \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = exec_list(form, name, first, &rest);                                              \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }
DEFINE_EXEC_LIST(execl, PLAIN)
DEFINE_EXEC_LIST(execlp, SEARCHED)
DEFINE_EXEC_LIST(execle, WITH_ENVIRONMENT)
