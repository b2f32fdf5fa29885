// Accesses that are known by construction. Volatile fields keep them the same at every -O.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifndef OBJECTS
#define OBJECTS 50
#endif
#define NOINLINE __attribute__((noinline))

struct Record {
  volatile long hot;        // 100 accesses
  volatile long never;      // 0
  volatile long cold;       // 5
  volatile long once;       // 1
  volatile int left;        // 30, in one cell with `right`
  volatile int right;       // 0
  char copied[24];          // one memcpy
  char spare[64];           // 0
  pthread_mutex_t lock;     // used by libc alone
};
struct Busy { volatile long flat_out; volatile long idle; };  // 1,000 and 0
struct Wide { volatile long a, b, c; };                       // in an array: 3, 0, 7
struct Narrow { volatile int a, b, c; };                      // in an array: 0, 1, 0
struct Pair { double x, y; };                                 // 20 each, and ripe for vectorising
struct Short { volatile long a; volatile int b, c, d; } __attribute__((packed));  // d: 2

void *volatile kept;
volatile size_t copied_size = 24;

NOINLINE void scale(struct Pair *pair) {
  pair->x *= 3;
  pair->y *= 3;
}

int main(void) {
  for (int object = 0; object < OBJECTS; ++object) {
    struct Record *record = calloc(1, sizeof *record);
    for (int n = 0; n < 100; ++n) record->hot = n;
    for (int n = 0; n < 5; ++n) record->cold = n;
    for (int n = 0; n < 30; ++n) record->left = n;
    record->once = 1;
    memcpy(record->copied, "twenty-three characters", copied_size);
    pthread_mutex_trylock(&record->lock);
    free(kept = record);

    struct Busy *busy = malloc(sizeof *busy);
    for (int n = 0; n < 1000; ++n) busy->flat_out = n;
    free(kept = busy);

    struct Pair *pair = calloc(1, sizeof *pair);
    for (int n = 0; n < 10; ++n) scale(pair);
    free(kept = pair);

    struct Short *odd = malloc(sizeof *odd);
    odd->d = 1, odd->d = 2;
    free(kept = odd);
  }
  struct Wide *wide = malloc(OBJECTS * sizeof *wide);
  struct Narrow *narrow = malloc(OBJECTS * sizeof *narrow);
  for (int object = 0; object < OBJECTS; ++object) {
    for (int n = 0; n < 3; ++n) wide[object].a = n;
    for (int n = 0; n < 7; ++n) wide[object].c = n;
    narrow[object].b = 1;
  }
  free(kept = wide);
  free(kept = narrow);
}
