// Threads take turns at random changes of one heap, and the program keeps its own books.
// Usage: turns SEED. Prints each site's allocations, bytes, bytes at the peak and live bytes.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, TURNS = 1500, SLOTS = 300 };
enum { SMALL, MEDIUM, RESIZED, LARGE, SITES };
#define APART __attribute__((noinline)) static

APART void *small(size_t size) { return malloc(size); }
APART void *medium(size_t size) { return calloc(1, size); }
APART void *resized(void *block, size_t size) { return realloc(block, size); }
APART void *large(size_t size) { return malloc(size); }

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_there;
static unsigned seed;
static struct slot {
  void *block;
  long size, site;
} slots[SLOTS];
static long count[SITES], total[SITES], live[SITES], at_peak[SITES], heap, peak;

static void change(struct slot *slot, long site, long size) {
  if (site != RESIZED) free(slot->block);
  slot->block = site == RESIZED ? resized(slot->block, size)
                : site == SMALL ? small(size)
                : site == LARGE ? large(size)
                                : medium(size);
  live[slot->site] -= slot->size;
  heap += size - slot->size;
  slot->site = site;
  slot->size = size;
  count[site]++;
  total[site] += size;
  live[site] += size;
  if (heap > peak) {
    peak = heap;
    memcpy(at_peak, live, sizeof live);
  }
}

static void *work(void *unused) {
  pthread_barrier_wait(&all_there);
  for (int round = 0; round < TURNS; round++) {
    pthread_mutex_lock(&turn);
    for (int steps = rand_r(&seed) % 40; steps--;) {
      long site = rand_r(&seed) % LARGE;
      long size = 1 + rand_r(&seed) % (site == SMALL ? 100 : 3000);
      change(&slots[1 + rand_r(&seed) % (SLOTS - 1)], site, size);
    }
    if (round % 100 == 0) change(&slots[0], LARGE, 200000 + rand_r(&seed) % 1000);
    pthread_mutex_unlock(&turn);
    sched_yield();
  }
  pthread_barrier_wait(&all_there);
  return unused;
}

int main(int words_given, char **words) {
  static const char *const names[] = {"small", "medium", "resized", "large"};
  pthread_t workers[THREADS];
  seed = words_given > 1 ? atoi(words[1]) : 0;
  pthread_barrier_init(&all_there, NULL, THREADS);
  for (int number = 0; number < THREADS; number++) pthread_create(&workers[number], 0, work, 0);
  for (int number = 0; number < THREADS; number++) pthread_join(workers[number], NULL);
  usleep(200000); // the timeline has the last changes before this pause
  for (int site = 0; site < SITES; site++)
    printf("%s %ld %ld %ld %ld\n", names[site], count[site], total[site], at_peak[site], live[site]);
  return 0;
}
