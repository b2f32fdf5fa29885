// What an instrumented program may do, and the counting must survive. The argument names the scene.
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

int __memprof_profile_dump(void);

#define SITE __attribute__((noinline)) static

static char *volatile kept;

SITE void guarded(int is_freed) {
  char *block = kept = valloc(40 * PAGE);
  memset(block, 1, 40 * PAGE);
  if (mprotect(block + PAGE, PAGE, PROT_NONE)) exit(2);
  if (is_freed && !mprotect(block + PAGE, PAGE, PROT_READ | PROT_WRITE)) free(block);
}

// Copying or scanning the block at each step would take minutes.
SITE void grown(void) {
  volatile char *block = NULL;
  for (size_t size = PAGE; size <= 8000 * PAGE; size += PAGE) {
    block = realloc((void *)block, size);
    block[size - 1] = 1;
  }
  free((void *)block);
}

SITE void refused(void) {
  volatile char *block = kept = malloc(100);
  *block = 1;
  if ((kept = realloc((void *)block, 1UL << 60))) exit(2);
  *block = 1;
}

// All the usable bytes of a busy block are written, and none may count for the idle one.
SITE char *idle(size_t size) { return kept = malloc(size); }
SITE void filled(void) {
  for (size_t size = 1; size < 300; size++) {
    char *block = kept = malloc(size);
    idle(size);
    if (malloc_usable_size(block) < size) exit(2);
    memset(block, 1, malloc_usable_size(block));
  }
}

SITE void *churned(void *unused) {
  for (unsigned round = 0;; round++) {
    volatile char *block = malloc(round % 64 ? 48 : 1 << 20);
    block[0] = block[40] = 1;
    free((void *)block);
  }
  return unused;
}

// Threads free their blocks while the live ones are read, for a dump and at the exit.
static void threads(void) {
  pthread_t worker;
  for (int n = 0; n < 3; n++) pthread_create(&worker, NULL, churned, NULL);
  for (int n = 0; n < 5; n++)
    if (usleep(2000) || __memprof_profile_dump()) exit(2);
}

SITE void dumped_then_killed(void) {
  volatile char *block = kept = malloc(100);
  *block = 1;
  if (__memprof_profile_dump()) exit(2);
  *block = 1;
  kept = malloc(5);
  raise(SIGKILL);
}

// A call that moves no byte may be given any address.
SITE void wild(void) {
  static void *volatile nowhere = (void *)-4096;
  static volatile size_t none;
  char *block = kept = malloc(100);
  memcpy(block, nowhere, none);
  if (write(1, nowhere, 10) >= 0) exit(2);
}

int main(int count, char **words) {
  const char *scene = words[count - 1];
  if (!strcmp(scene, "guarded")) guarded(0), guarded(1);
  if (!strcmp(scene, "grown")) grown();
  if (!strcmp(scene, "refused")) refused();
  if (!strcmp(scene, "filled")) filled();
  if (!strcmp(scene, "wild")) wild();
  if (!strcmp(scene, "threads")) threads();
  if (!strcmp(scene, "dumped")) dumped_then_killed();
  if (!strcmp(scene, "locked")) mlockall(MCL_CURRENT), refused();
}
