// Needs no library, so that binaries stay small. It is symbolized, never run.
#include "include/pool.h"

static ALWAYS void *inner(int n) { return take(n + 1); }
static ALWAYS void *middle(int n) { return n > 3 ? inner(n) : inner(2 * n); }
extern "C" __attribute__((noinline)) void *outer(int n) {
  void *block = middle(n);
  give(block);
  return block;
}

__attribute__((cold, noinline)) void complain(int code) { give(take(code)); }

int unused(int n) { return outer(n) != outer(n + 1); }

int main(int argc, char **) {
  struct Local {
    __attribute__((noinline)) static int twice(int n) { return inner(n) ? 2 * n : n; }
  };
  store::Pool<long> pool;
  store::repeat(argc, [&](int n) {
    pool.push(Local::twice(n));
    if (__builtin_expect(n == 49, 0))
      complain(n);
  });
  return store::checksum(pool.count) + (outer(argc) != nullptr);
}
