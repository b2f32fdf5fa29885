// Programs whose resident memory is known by construction. The first argument chooses one.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static
#define MIB (1UL << 20)
#define ANONYMOUS(at, size, flags)                                                                 \
  mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (flags), -1, 0)

void *volatile kept;
char table[8 * MIB];

static char *filled(void *start, size_t size) {
  if (!start || start == MAP_FAILED) exit(9);
  for (size_t at = 0; at < size; at += 4096) ((volatile char *)start)[at] = 1;
  if (size) ((volatile char *)start)[size - 1] = 1;
  return kept = start;
}

static void print_status(const char *key) {
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, key, strlen(key))) printf("%ld\n", atol(line + strlen(key) + 1) * 1024);
  fflush(stdout);
}

SITE void small_blocks(size_t count) {
  while (count--) filled(malloc(1000), 1000);
}
SITE char *arena(size_t size) { return filled(ANONYMOUS(NULL, size, 0), size); }
SITE void untouched_block(void) { kept = malloc(200 * MIB); }
SITE void only_read(void) {
  volatile char *zeros = kept = calloc(1, 64 * MIB);
  for (size_t at = 0; at < 64 * MIB; at += 4096) (void)zeros[at];
}

static pthread_barrier_t is_deep;
static void *deep_stack(void *unused) {
  char frame[4 * MIB];
  filled(frame, sizeof frame);
  pthread_barrier_wait(&is_deep);
  for (;;) pause();
  return unused;
}

static void parts(void) {
  pthread_t thread;
  pthread_barrier_init(&is_deep, NULL, 2);
  small_blocks(20000);
  arena(30 * MIB);
  untouched_block();
  only_read();
  filled(table, sizeof table);
  filled(mmap(NULL, 6 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 6 * MIB);
  pthread_create(&thread, NULL, deep_stack, NULL);
  pthread_barrier_wait(&is_deep);
}

SITE void reserve(void) { filled(ANONYMOUS(NULL, 100UL << 30, MAP_NORESERVE), 3 * MIB); }
SITE void holed(void) { munmap(filled(ANONYMOUS(NULL, 10 * MIB, 0), 10 * MIB) + MIB, 4 * MIB); }
SITE void advised(void) {
  madvise(filled(ANONYMOUS(NULL, 9 * MIB, 0), 9 * MIB), 7 * MIB, MADV_DONTNEED);
}
SITE char *before_move(void) { return filled(ANONYMOUS(NULL, MIB, 0), MIB); }
SITE void moved(char *old) { filled(mremap(old, MIB, 5 * MIB, MREMAP_MAYMOVE), 5 * MIB); }
SITE char *below(void) { return filled(ANONYMOUS(NULL, 8 * MIB, 0), 8 * MIB); }
SITE void on_top(char *start) { filled(ANONYMOUS(start + MIB, MIB, MAP_FIXED), MIB); }
SITE void from_break(void) {
  sbrk(-(intptr_t)sbrk(0) & 4095);
  filled(sbrk(6 * MIB), 6 * MIB);
  sbrk(-2 * (intptr_t)MIB);
}
SITE void many(void) {
  for (int count = 0; count < 2048; count++) munmap(filled(ANONYMOUS(NULL, 8192, 0), 8192), 4096);
}
SITE void gone(void) { munmap(filled(ANONYMOUS(NULL, 4 * MIB, 0), 4 * MIB), 4 * MIB); }
__attribute__((noinline)) void *map_or_die(size_t size) {
  void *start = ANONYMOUS(NULL, size, 0);
  if (start == MAP_FAILED) abort();
  return start;
}
SITE void first_caller(void) { filled(map_or_die(11 * MIB), 11 * MIB); }
SITE void second_caller(void) { filled(map_or_die(12 * MIB), 12 * MIB); }

static void mappings(void) {
  gone();
  reserve();
  holed();
  advised();
  moved(before_move());
  on_top(below());
  from_break();
  many();
  first_caller();
  second_caller();
}

enum { BLOCKS = 200000 };
static void *blocks[BLOCKS];

SITE void scratch(size_t at) { blocks[at] = filled(malloc(200), 200); }
SITE void survivor(void) { filled(malloc(200), 200); }

static void fragments(int has_survivors) {
  for (size_t at = 0; at < BLOCKS; at++) {
    scratch(at);
    if (has_survivors && at % 30 == 0) survivor();
  }
  kept = malloc(5000); // so that glibc cannot give the top of its heap back by itself
  for (size_t at = 0; at < BLOCKS; at++) free(blocks[at]);
}

static void share(void) {
  char *shared = mmap(NULL, 24 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  arena(32 * MIB);
  small_blocks(16000);
  for (size_t child = 0; child < 3; child++) {
    if (fork()) {
      wait(NULL);
      continue;
    }
    filled(shared + child * 4 * MIB, 16 * MIB);
    small_blocks(4000);
    exit(0);
  }
}

// Threads map, cut and unmap memory while the main thread forks. Each leaves 1 MiB behind.
SITE void left_behind(void) { filled(ANONYMOUS(NULL, MIB, 0), MIB); }
static void *churn(void *unused) {
  for (size_t round = 0; round < 2000; round++) {
    char *start = filled(ANONYMOUS(NULL, 3 * 4096, 0), 0);
    munmap(start + 4096, 4096);
    start = mremap((munmap(start + 8192, 4096), start), 4096, 65536, MREMAP_MAYMOVE);
    free(filled(malloc(round * 100 + 1), 1));
    munmap(start, 65536);
  }
  left_behind();
  return unused;
}

static void storm(void) {
  pthread_t threads[4];
  for (size_t at = 0; at < 4; at++) pthread_create(&threads[at], NULL, churn, NULL);
  for (int child = 0; child < 10; child++) {
    if (!fork()) _exit(!arena(4096));
    wait(NULL);
  }
  for (size_t at = 0; at < 4; at++) pthread_join(threads[at], NULL);
  small_blocks(8000);
}

// The program dies if anything in it opens a file from now on.
static void enter_sandbox(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    exit(9);
}

// Memory that comes and goes with no call that the recorder sees.
static void hidden_spike(void) {
  void *pages = (void *)syscall(SYS_mmap, 0, 16 * MIB, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  syscall(SYS_munmap, pages, 16 * MIB);
}

// Says "ready", and waits for a line or the end of the input.
static void wait_for_input(void) {
  char line[64];
  if (write(1, "ready\n", 6) < 0 || read(0, line, sizeof line) < 0) exit(9);
}

int main(int count, char **words) {
  for (int at = 1; at < count; at++) {
#define STEP(name) else if (!strcmp(words[at], name))
    if (!words[at][0]) continue;
    STEP("parts") parts();
    STEP("mappings") mappings();
    STEP("fragments") fragments(1);
    STEP("no-survivors") fragments(0);
    STEP("trim") malloc_trim(0);
    STEP("storm") storm();
    STEP("share") share();
    STEP("arena") arena(48 * MIB);
    STEP("blocks") small_blocks(30000);
    STEP("brief-arena") munmap(arena(48 * MIB), 48 * MIB);
    STEP("brief-block") free(filled(malloc(48 * MIB), 48 * MIB));
    STEP("shrunk-block") kept = realloc(filled(malloc(48 * MIB), 48 * MIB), 100);
    STEP("hidden-spike") hidden_spike();
    STEP("sandbox") enter_sandbox();
    STEP("nobody") count *= !setuid(65534);
    STEP("wait") wait_for_input();
    STEP("kill") raise(SIGKILL);
    STEP("rss") print_status("VmRSS");
    STEP("peak") print_status("VmHWM");
    else return 2;
  }
}
