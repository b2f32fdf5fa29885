// One small scene for each feature of the raw format. The first argument picks the scene.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

extern "C" int __memprof_profile_dump();

#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

// Makes a block escape, so that the optimizer keeps the allocation.
static char *keep(void *block) {
  asm volatile("" : : "r"(block) : "memory");
  return (char *)block;
}

// Two blocks of 10 bytes, each touched twice: density 20, lifetime density 20000.
KEEP void two_blocks(int count) {
#pragma nounroll
  for (int i = 0; i < count; i++) {
    volatile char *block = keep(malloc(10));
    block[0] = 1;
    block[9] = 2;
    free((void *)block);
  }
}

// One allocation of 100 bytes that LLVM lists under three functions.
INLINE char *innermost(size_t size) { return keep(malloc(size)); }
INLINE char *middle(size_t size) { return innermost(size) + 1; }
KEEP void inlined() { free(middle(100) - 1); }

// Four threads make 5 blocks of 256 bytes each.
KEEP void *worker(void *count) {
#pragma nounroll
  for (long i = 0; i < (long)count; i++) free(keep(malloc(256)));
  return nullptr;
}

KEEP void threads() {
  pthread_t ids[4];
  for (pthread_t &id : ids) pthread_create(&id, nullptr, worker, (void *)5);
  for (pthread_t &id : ids) pthread_join(id, nullptr);
}

template <typename T, int N> KEEP void fill() {
  std::vector<T> items;
  items.reserve(N);
  for (int i = 0; i < N; i++) items.push_back(T(i));
  keep(items.data());
}

// Blocks of 64 and 128 bytes from one context. Offset 0 is busy and 8 to 55 is never touched.
KEEP void uneven(int count) {
#pragma nounroll
  for (int i = 0; i < count; i++) {
    size_t size = i % 2 ? 128 : 64;
    volatile char *block = keep(malloc(size));
    for (int touch = 0; touch < 201; touch++) block[0] = 1;
    block[size - 1] = 1;
    free((void *)block);
  }
}

KEEP char *long_lived() { return keep(malloc(1000)); }
KEEP void before_split() { free(keep(malloc(300))); }
KEEP void after_split() { free(keep(malloc(500))); }

int main(int argc, char **argv) {
  const char *scene = argc > 1 ? argv[1] : "basic";
  volatile int two = 2;
  if (!strcmp(scene, "basic")) {
    two_blocks(two);
    inlined();
    threads();
    fill<int, 100>();
    fill<double, 50>();
    uneven(15 * two);
    return 0;
  }
  // "dumps" and "fork": 1000 bytes are live at the split, so both halves count them.
  char *live = long_lived();
  before_split();
  if (!strcmp(scene, "dumps"))
    __memprof_profile_dump();
  else if (fork())
    wait(nullptr);
  after_split();
  *(volatile char *)live = 1;
  free(live);
  return 0;
}
