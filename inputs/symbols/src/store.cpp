#include "include/pool.h"

static char arena[4096];
static volatile unsigned long used;

extern "C" __attribute__((noinline)) void *take(unsigned long bytes) {
  used = used + bytes;
  return arena + used;
}

extern "C" __attribute__((noinline)) void give(void *block) { used = used - (block != nullptr); }

// Aliases of the kind that libc and the profiler's runtime have.
extern "C" void *__interceptor_take(unsigned long) __attribute__((alias("take")));
extern "C" void __GI_give(void *) __attribute__((alias("give")));

// Identical code, for linkers to fold.
int left(int n) { return take(n) != nullptr; }
int right(int n) { return take(n) != nullptr; }

int store::checksum(int seed) {
  Pool<long> longs;
  Pool<char> chars;
  repeat(seed, [&](int n) {
    longs.push(left(n));
    chars.push(right(n));
  });
  return longs.count + chars.count;
}
