// Wrappers of the calls that spawn a child or wait for one. They only leave notes.
#include "file/notes.h"
#include "system/libc.h"

#include <fcntl.h>

static int spawn(bool is_searched, pid_t *pid, const char *name,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const words[], char *const environment[]) {
  pid_t own = 0;
  pid_t *child = pid ? pid : &own;
  u64 time = note_time();
  int error = (is_searched ? libc()->posix_spawnp : libc()->posix_spawn)(
      child, name, actions, attributes, words, environment);
  if (error || !time) return error;
  struct line path;
  find_program(&path, AT_FDCWD, name, is_searched);
  note_launch((u64)*child, time, &path, environment);
  return 0;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const words[],
                         char *const environment[]) {
  return spawn(false, pid, path, actions, attributes, words, environment);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const environment[]) {
  return spawn(true, pid, name, actions, attributes, words, environment);
}

static pid_t after_wait(pid_t child, const int *status) {
  if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status))) note_wait((u64)child, *status);
  return child;
}

// The status is needed even if the caller does not ask for it.
#define OR_OWN(pointer, type) ((pointer) ? (pointer) : &(type){0})

EXPORTED pid_t wait(int *wanted) {
  int *status = OR_OWN(wanted, int);
  return after_wait(libc()->wait(status), status);
}

EXPORTED pid_t waitpid(pid_t pid, int *wanted, int flags) {
  int *status = OR_OWN(wanted, int);
  return after_wait(libc()->waitpid(pid, status, flags), status);
}

EXPORTED pid_t wait3(int *wanted, int flags, struct rusage *usage) {
  int *status = OR_OWN(wanted, int);
  return after_wait(libc()->wait3(status, flags, usage), status);
}

EXPORTED pid_t wait4(pid_t pid, int *wanted, int flags, struct rusage *usage) {
  int *status = OR_OWN(wanted, int);
  return after_wait(libc()->wait4(pid, status, flags, usage), status);
}

EXPORTED int waitid(idtype_t kind, id_t id, siginfo_t *wanted, int flags) {
  siginfo_t *child = OR_OWN(wanted, siginfo_t);
  int result = libc()->waitid(kind, id, child, flags);
  if (result || flags & WNOWAIT || child->si_pid <= 0) return result;
  if (child->si_code == CLD_EXITED) note_wait((u64)child->si_pid, W_EXITCODE(child->si_status, 0));
  if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
    note_wait((u64)child->si_pid, W_EXITCODE(0, child->si_status));
  return 0;
}

EXPORTED int system(const char *command) {
  int status = libc()->system(command);
  if (command && status != -1) note_wait(0, status);
  return status;
}

EXPORTED int pclose(FILE *stream) {
  int status = libc()->pclose(stream);
  if (status != -1) note_wait(0, status);
  return status;
}
