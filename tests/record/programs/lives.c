// Ways in which a process starts, waits and ends. Each keeps 7 blocks of 1,000 bytes from `kept`,
// and writes once to each of them.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void

static const char *how;
static volatile char *volatile block;

static int is(const char *word) { return !strcmp(how, word); }

SITE kept(void) {
  for (int count = 0; count < 7; count++) (block = malloc(1000))[0] = 1;
}

SITE late(void) { (block = malloc(777))[0] = 1; }

static void say(const char *text, int number) {
  char line[64];
  if (write(1, line, snprintf(line, sizeof line, text, number)) < 0) _exit(99);
}

static void raise_again(int number) { raise(number); }

static int recurse(volatile char *outer) {
  volatile char frame[256] = {outer[0]};
  return block ? recurse(frame) + frame[0] : 0;
}

SITE descend(int levels) {
  if (levels) descend(levels - 1);
  if (block && !levels) late();
}

static void *churn(void *unused) {
  for (;;) {
    void *volatile passing = malloc(24);
    free(passing);
  }
  return unused;
}

static int end(void) {
  if (is("deep")) descend(100);
  if (is("exit")) exit(3);
  if (is("_exit")) _exit(3);
  if (is("_Exit")) _Exit(3);
  if (is("quick_exit")) at_quick_exit(late), quick_exit(3);
  if (is("atexit")) atexit(late), exit(3);
  if (is("pthread_exit")) pthread_exit(NULL);
  if (is("syscall")) syscall(SYS_exit_group, 3);
  if (is("fault")) *(volatile int *)8 = 0;
  if (is("abort")) abort();
  if (is("overflow")) return recurse(block);
  if (is("kill")) raise(SIGKILL);
  if (is("term")) raise(SIGTERM);
  if (is("realtime")) raise(40);
  if (is("again")) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND}, 0);
    raise(SIGTERM);
  }
  if (is("descriptors")) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
    while (open("/dev/null", O_RDONLY) >= 0) continue;
  }
  return 3;
}

// `words` are a program and two arguments.
static int exec(char **words) {
  if (is("execl")) execl(words[0], words[0], words[1], words[2], NULL);
  if (is("execlp")) execlp(words[0], words[0], words[1], words[2], NULL);
  if (is("execle")) execle(words[0], words[0], words[1], words[2], NULL, environ);
  if (is("execv")) execv(words[0], words);
  if (is("execvp")) execvp(words[0], words);
  if (is("execve")) execve(words[0], words, environ);
  if (is("execvpe")) execvpe(words[0], words, environ);
  if (is("fexecve")) fexecve(open(words[0], O_RDONLY), words, environ);
  if (is("execveat")) execveat(AT_FDCWD, words[0], words, environ, 0);
  int error = errno;
  block[0] = 2;
  late();
  return error;
}

// Starts `words` and waits, each time with other functions. A shell is given the first word.
static int start(char **words) {
  pid_t child = 0;
  siginfo_t details;
  if (is("fork") && !(child = fork())) _exit(execv(words[0], words));
  if (is("vfork") && !(child = vfork())) _exit(execv(words[0], words));
  if (is("posix_spawn")) posix_spawn(&child, words[0], NULL, NULL, words, environ);
  if (is("posix_spawnp")) posix_spawnp(&child, words[0], NULL, NULL, words, environ);
  if (is("fork")) wait(NULL);
  if (is("vfork")) wait4(child, NULL, 0, NULL);
  if (is("posix_spawn")) waitpid(child, NULL, 0);
  if (is("posix_spawnp")) waitid(P_PID, child, &details, WEXITED);
  if (is("system") && system(words[0]) < 0) return 1;
  if (is("popen")) pclose(popen(words[0], "r"));
  late();
  return 0;
}

static void leave(int number) { _exit(is("failing") ? 5 : 0); }

static int serve(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_t thread;
  if (is("daemon") && daemon(1, 1)) return 1;
  if (is("daemon")) late();
  if (is("deaf")) signal(SIGTERM, SIG_IGN);
  if (is("handling") || is("failing")) signal(SIGTERM, leave);
  if (is("listing")) sigprocmask(SIG_BLOCK, &all, NULL);
  if (is("busy")) pthread_create(&thread, NULL, churn, NULL);
  say("ready %d\n", getpid());
  if (is("busy")) churn(NULL);
  for (siginfo_t details; is("listing");) { // prints each signal, until SIGTERM
    if (sigwaitinfo(&all, &details) < 0) return 1;
    say("%d\n", details.si_code == SI_QUEUE ? details.si_value.sival_int : details.si_signo);
    if (details.si_signo == SIGTERM) return 0;
  }
  for (char line; is("reading") && read(0, &line, 1) == 1; say("more\n", 0)) late();
  pause();
  return 1;
}

// Prints all that a process inherits.
static int show(void) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    if (action.sa_handler != SIG_DFL || action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK))
      printf("%s %d\n", action.sa_handler == SIG_IGN ? "ignored" : "handled", number);
    if (sigismember(&blocked, number)) printf("blocked %d\n", number);
  }
  for (int descriptor = 0; descriptor < 1024; descriptor++)
    if (fcntl(descriptor, F_GETFD) >= 0) printf("open %d\n", descriptor);
  for (char **entry = environ; *entry; entry++)
    if (strncmp(*entry, "LD_PRELOAD=", 11) && strncmp(*entry, "MEMPROF_", 8)) puts(*entry);
  return 7;
}

int main(int count, char **words) {
  kept();
  if (count < 2) return 0;
  how = words[1];
  int (*simple)(void) = is("end") ? end : is("serve") ? serve : is("show") ? show : NULL;
  int (*with_words)(char **) = is("exec") ? exec : start;
  if (is("sandbox") && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 1;
  if (is("nobody") && setuid(65534)) return 1;
  how = words[2];
  return simple ? simple() : with_words(words + 3);
}
