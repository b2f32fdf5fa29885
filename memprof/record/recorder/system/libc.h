// The functions that the recorder wraps to learn how processes start and end, as the program would
// have got them without it.
#pragma once
#include "system/base.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(readability-redundant-declaration): older headers lack them
int execveat(int folder, const char *path, char *const words[], char *const environment[],
             int flags);
sighandler_t bsd_signal(int number, sighandler_t handler);
// NOLINTEND(readability-redundant-declaration)
// Under this name it is not marked as deprecated.
sighandler_t sigset_function(int number, sighandler_t handler) __asm__("sigset");

// clang-format off
#define WRAPPED_FUNCTIONS(EACH)                                                                    \
  EACH(_exit) EACH(daemon) EACH(execve) EACH(execv) EACH(execvp) EACH(execvpe) EACH(fexecve)       \
  EACH(execveat) EACH(posix_spawn) EACH(posix_spawnp) EACH(system) EACH(pclose)                    \
  EACH(wait) EACH(waitpid) EACH(wait3) EACH(wait4) EACH(waitid)                                    \
  EACH(sigaction) EACH(signal) EACH(bsd_signal) EACH(sysv_signal) EACH(__sysv_signal)
// clang-format on

struct libc {
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
  WRAPPED_FUNCTIONS(DECLARE)
#undef DECLARE
  sighandler_t (*sigset)(int, sighandler_t);
};

// Looks them up on first use, which may come before the recorder's constructor.
const struct libc *libc(void);
