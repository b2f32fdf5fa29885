// Allocates on stacks that are hard to walk. For each block it prints its size, and the return
// addresses in this program that glibc's backtrace finds, as offsets.
#define _GNU_SOURCE
#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define APART __attribute__((noinline)) static
enum { PAGE = 4096, STACK = 16 * PAGE };
extern char __executable_start[], etext[];

static void *volatile sink;
static volatile size_t next_size = 5000;

APART void allocate(void) { sink = malloc(++next_size), sink = NULL; }

APART void report(void) {
  char *frames[200];
  int count = backtrace((void **)frames, 200);
  allocate();
  printf("%zu", next_size);
  for (int at = 1; at < count; at++)
    if (frames[at] > __executable_start && frames[at] < etext)
      printf(" %td", frames[at] - 1 - __executable_start);
  puts("");
}

// Many stacks have one depth and the same innermost frames, and differ only further out.
APART void right(int path, int depth);
APART void left(int path, int depth) {
  if (!depth) report();
  else (path & 1 ? left : right)(path / 2, depth - 1);
  sink = NULL;
}
APART void right(int path, int depth) {
  if (!depth) report();
  else (path & 1 ? left : right)(path / 2, depth - 1);
  sink = &sink;
}

// Two frames of varying size, which always add up to the same.
APART void inner_alloca(size_t size) { sink = alloca(size), left(0, 5), sink = NULL; }
APART void outer_alloca(size_t size) { sink = alloca(size), inner_alloca(1024 - size), sink = NULL; }

APART void realigned(size_t size) {
  char aligned[64] __attribute__((aligned(128)));
  sink = aligned, sink = alloca(size), report(), sink = NULL;
}

APART void huge_frame(void) {
  char buffer[1 << 20];
  sink = buffer, report(), sink = NULL;
}

static int compare(const void *one, const void *other) { return report(), one < other; }
static void on_signal(int number) { report(), sink = &number; }
static void *in_thread(void *unused) { return left(5, 4), unused; }

static char *guarded_stack(void) {
  char *area = mmap(NULL, STACK + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(area + PAGE, STACK, PROT_READ | PROT_WRITE);
  return area + PAGE;
}

static void walkable(void) {
  pthread_t thread;
  for (int round = 0; round < 2; round++)
    for (int path = 0; path < 32; path++) left(path, 12);
  for (size_t size = 16; size < 1024; size += 112) outer_alloca(size), realigned(size);
  huge_frame();
  qsort((char[2]){0}, 2, 1, compare);
  sigaltstack(&(stack_t){guarded_stack(), 0, STACK}, NULL);
  for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
  }
  for (int round = 0; round < 3; round++)
    pthread_create(&thread, NULL, in_thread, NULL), pthread_join(thread, NULL);
}

// The unwind tables know nothing of this switch, and the frame pointer leads into a guard page.
APART void call_on(char *top) {
  __asm__ volatile("push %%rbp; push %%rbx; mov %%rsp, %%rbx; lea 64(%0), %%rbp; mov %0, %%rsp;"
                   "call *%1; mov %%rbx, %%rsp; pop %%rbx; pop %%rbp"
                   : "+D"(top)
                   : "a"(allocate)
                   : "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "cc", "memory");
}

// Six blocks, on stacks whose callers cannot be found.
static void unwalkable(void) {
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xfd, 0xff, 0xd6, 0x5d, 0xc3};
  static ucontext_t home, away;
  for (int round = 0; round < 2; round++) {
    char *stack = guarded_stack();
    getcontext(&away);
    away.uc_stack = (stack_t){stack, 0, STACK};
    away.uc_link = &home;
    makecontext(&away, allocate, 0);
    swapcontext(&home, &away);
    call_on(stack + STACK);
    // Generated code that calls its second argument, with the first in the frame pointer.
    mprotect(memcpy(stack, code, sizeof code), PAGE, PROT_READ | PROT_EXEC);
    ((void (*)(void *, void (*)(void)))stack)(stack + STACK, allocate);
    munmap(stack, STACK);
  }
}

int main(int count, char **words) {
  (void)words;
  count > 1 ? unwalkable() : walkable();
  return 0;
}
