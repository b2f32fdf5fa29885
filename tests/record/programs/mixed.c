// A seeded mix of sizes, lifetimes and kinds of allocation, for other tools to judge.
#include <stdlib.h>

#define APART __attribute__((noinline)) static
enum { SLOTS = 500, STEPS = 20000 };

static unsigned state = 1;
static void *volatile slots[SLOTS];
static void *volatile journal;

static unsigned below(unsigned limit) {
  state = state * 1664525 + 1013904223;
  return (state >> 8) % limit;
}

static void *written(volatile char *block, size_t size) {
  block[size - 1] = 1;
  return (void *)block;
}

APART void *small_used(size_t size) { return written(malloc(size), size); }
APART void *small_idle(size_t size) { return malloc(size); }
APART void *large_used(size_t size) { return written(calloc(size, 1), size); }
APART void *large_idle(size_t size) { return malloc(size); }
APART void extend_journal(size_t size) { journal = written(realloc(journal, size), size); }

APART void *aligned_used(size_t size) {
  void *block;
  return posix_memalign(&block, 256, size) ? NULL : written(block, size);
}

int main(void) {
  for (int step = 0; step < STEPS; step++) {
    unsigned slot = below(SLOTS), kind = below(100);
    free(slots[slot]);
    slots[slot] = kind < 45   ? small_used(1 + below(300))
                  : kind < 90 ? small_idle(1 + below(300))
                  : kind < 96 ? aligned_used(1 + below(5000))
                  : kind < 98 ? large_used(131000 + below(100000))
                              : large_idle(131000 + below(100000));
    if (step % 1000 == 0) extend_journal(1 + 100 * step);
  }
}
