// Heaps that are known by construction. The first argument names the scene, and each site is a
// function of its own.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((weak)) int __memprof_profile_dump(void);

#ifdef OWN_ASAN_OPTIONS
const char *__asan_default_options(void) { return "verbosity=0"; }
#endif

typedef volatile char *block;
#define APART __attribute__((noinline)) static
#define SITE(name)                                                                                 \
  APART block name(size_t size) { return malloc(size); }
#define REPEAT(count) _Pragma("clang loop unroll(disable)") for (int n = 0; n < (count); n++)
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(99))

SITE(kept)
SITE(large_kept)
SITE(large_freed)
SITE(passing)
SITE(busy)
SITE(idle)
SITE(late)
SITE(in_child)
SITE(in_thread)
APART block aligned(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
APART block grown(block old, size_t size) { return realloc((void *)old, size); }
APART void drop(block old) { free((void *)old); }
APART void touch(block at, int times) { REPEAT(times) *at = 1; }

static block volatile sink;

static void say(const char *line) { REQUIRE(write(1, line, strlen(line)) > 0); }

// 5,000 + 300,000 bytes stay. The peak has 2,000,000 + 100 * 700 more.
static void basics(void) {
  block small[100];
  sink = kept(5000);
  touch(sink = large_kept(300000), 7);
  block large = large_freed(2000000);
  touch(large + 1999999, 3);
  REPEAT(100) small[n] = passing(700);
  REPEAT(100) drop(small[n]);
  drop(large);
}

// LLVM's runtime gives no usable size for a large block.
static void growing(int asks_size) {
  block text = NULL;
  REPEAT(300) {
    text = grown(text, (n + 1) * 10000);
    REQUIRE(!asks_size || malloc_usable_size((void *)text) >= (n + 1) * 10000U);
    text[n * 10000] = (char)n;
  }
  REPEAT(300) REQUIRE(text[n * 10000] == (char)n);
  sink = text;
}

static void aligned_blocks(void) {
  REPEAT(12) {
    size_t alignment = 64UL << n;
    touch(sink = aligned(alignment, alignment), 1);
    touch(sink = aligned(alignment, 1 << 20), 1);
    drop(aligned(alignment, 1 << 20));
  }
}

// Idle blocks of every size lie between busy ones, and then where busy ones were. Half stay.
static void neighbours(void) {
  static block blocks[3][400];
  REPEAT(400) {
    blocks[0][n] = busy(n + 1);
    blocks[1][n] = idle(n + 1);
    blocks[2][n] = busy(n + 1);
  }
  for (int side = 0; side < 3; side += 2) {
    REPEAT(400) {
      touch(blocks[side][n], 20);
      touch(blocks[side][n] + n, 30);
    }
  }
  REPEAT(200) drop(blocks[1][2 * n]);
  REPEAT(400) drop(blocks[0][n]);
  REPEAT(400) blocks[0][n] = idle(n + 1);
  REPEAT(200) drop(blocks[0][2 * n + 1]);
}

static pthread_barrier_t all_there;

static void *hold_together(void *unused) {
  block blocks[100];
  REPEAT(100) blocks[n] = in_thread(1000);
  pthread_barrier_wait(&all_there);
  REPEAT(100) drop(blocks[n]);
  return unused;
}

static void threads(void) {
  pthread_t workers[8];
  pthread_barrier_init(&all_there, NULL, 8);
  REPEAT(8) pthread_create(&workers[n], NULL, hold_together, NULL);
  REPEAT(8) pthread_join(workers[n], NULL);
}

APART void shared_work(int times) { REPEAT(times) touch(sink = busy(100), 2); }

// Three children, which end in three ways. All four processes use one context.
static void forks(void) {
  basics();
  block inherited = sink;
  pid_t child = 1;
  REPEAT(4) {
    if (n) child = fork();
    if (!n || !child) shared_work(10);
    if (child) continue;
    touch(sink = in_child(200000), 5);
    drop(inherited);
    if (n == 1) exit(0);
    if (n == 2) _exit(0);
    execlp("true", "true", NULL);
  }
  for (int status; wait(&status) > 0;) REQUIRE(status == 0);
}

static void dumps(void) {
  basics();
  REPEAT(3) {
    sink = late(10);
    __memprof_profile_dump();
    REQUIRE(waitpid(-1, NULL, WNOHANG) < 0);
  }
  drop(large_freed(200000));
}

static void plug_ins(char **paths) {
  for (size_t size = 50000; *paths; size = 7000) {
    void *library = dlopen(*paths++, RTLD_NOW);
    ((void (*)(size_t))dlsym(library, "work"))(size);
    dlclose(library);
  }
}

static volatile sig_atomic_t caught;
static void count_signal(int number) { caught += number > 0; }

static void die_by_default(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

APART int overflow(int depth) {
  volatile char frame[1000] = {1};
  return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

static void forbid_new_processes(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}));
}

static void end(const char *how) {
  struct sigaction action;
  basics();
  REQUIRE(!sigaction(SIGINT, NULL, &action) && action.sa_handler == SIG_DFL);
  if (!strncmp(how, "alone-", 6)) forbid_new_processes(), how += 6;
  if (!strcmp(how, "uncopied")) madvise((void *)(sink - 32), 4096, MADV_DONTFORK), exit(5);
  if (!strcmp(how, "no-exec")) execl("/dev/null", "null", NULL), exit(6);
  if (!strcmp(how, "exit")) exit(200);
  if (!strcmp(how, "_exit")) _exit(3);
  if (!strcmp(how, "quick_exit")) quick_exit(4);
  if (!strcmp(how, "exec")) execl("/bin/true", "true", NULL);
  if (!strcmp(how, "abort")) abort();
  if (!strcmp(how, "fault")) touch((block)8, 1);
  if (!strcmp(how, "overflow")) overflow(0);
  if (!strcmp(how, "too-much")) sink = late(1UL << 50);
  if (!strcmp(how, "kill")) raise(SIGKILL);
  if (!strcmp(how, "raise")) raise(SIGTERM);
  if (!strcmp(how, "raise-again")) signal(SIGTERM, die_by_default), raise(SIGTERM);
  exit(98);
}

// It waits for a line, allocates, and waits for a signal. No call may be interrupted by another.
static void serve(const char *manner) {
  if (!strcmp(manner, "handling")) signal(SIGINT, count_signal), signal(SIGTERM, count_signal);
  if (!strcmp(manner, "deaf")) signal(SIGTERM, SIG_IGN);
  basics();
  if (!strcmp(manner, "daemon")) REQUIRE(!daemon(1, 1)), sink = in_child(1234);
  say("ready\n");
  if (!strcmp(manner, "reading")) {
    REQUIRE(poll(&(struct pollfd){0, POLLIN, 0}, 1, -1) == 1);
    sink = late(777);
    say("more\n");
  }
  if (!caught) pause();
  usleep(300000);
  exit(caught == 1 ? 0 : 97);
}

int main(int count, char **words) {
  const char *scene = count > 1 ? words[1] : "basics";
  if (!strcmp(scene, "basics")) basics();
  if (!strcmp(scene, "growing")) growing(1);
  if (!strcmp(scene, "sizeless")) growing(0);
  if (!strcmp(scene, "aligned")) aligned_blocks();
  if (!strcmp(scene, "neighbours")) neighbours();
  if (!strcmp(scene, "threads")) threads();
  if (!strcmp(scene, "forks")) forks();
  if (!strcmp(scene, "dumps")) dumps();
  if (!strcmp(scene, "4GiB")) drop(large_freed(1UL << 32)), sink = large_kept(5UL << 30);
  if (!strcmp(scene, "plug-ins")) plug_ins(words + 2);
  if (!strcmp(scene, "end")) end(words[2]);
  if (!strcmp(scene, "serve")) serve(words[2]);
  return 0;
}
