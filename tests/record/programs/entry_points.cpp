// Calls each entry point of whichever allocator is loaded. Each site keeps one block of 1000 bytes
// and frees another. Prints all that the allocator answered, which recording must not change.
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <string>

using std::size_t;
constexpr size_t SIZE = 1000;
constexpr std::align_val_t ALIGNED{256};
static volatile size_t too_much = SIZE_MAX / 4;
static char text[SIZE];

// The loader binds these before the recorder starts. The others are looked up later.
extern "C" {
__attribute__((weak)) void *mallocx(size_t, int);
__attribute__((weak)) void sdallocx(void *, size_t, int);
}
#define CALL(name, ...) ((void *(*)(...))dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)

#define SITES(X)                                                                                   \
  X(malloc, malloc, malloc(SIZE), free(p))                                                         \
  X(calloc, calloc, calloc(10, SIZE / 10), free(p))                                                \
  X(realloc, realloc, realloc(small(), SIZE), p = realloc(p, 0); free(p))                          \
  X(reallocarray, reallocarray, reallocarray(small(), 10, SIZE / 10), free(p))                     \
  X(memalign, memalign, memalign(512, SIZE), free(p))                                              \
  X(aligned_alloc, aligned_alloc, aligned_alloc(8, SIZE), free(p))                                 \
  X(posix_memalign, posix_memalign, posix_memalign(&p, 64, SIZE) ? nullptr : p, free(p))           \
  X(valloc, valloc, valloc(SIZE), free(p))                                                         \
  X(strdup, strdup, strdup(text), free(p))                                                         \
  X(new, malloc, operator new(SIZE), operator delete(p, SIZE))                                     \
  X(array_new, malloc, operator new[](SIZE), operator delete[](p))                                 \
  X(nothrow_new, malloc, operator new(SIZE, std::nothrow), operator delete(p))                     \
  X(aligned_new, malloc, operator new(SIZE, std::align_val_t{8}),                                  \
    operator delete(p, SIZE, std::align_val_t{8}))                                                 \
  X(mallocx, mallocx, mallocx(SIZE, 0), sdallocx(p, SIZE, 0))                                      \
  X(rallocx, rallocx, CALL(rallocx, small(), SIZE, 0), CALL(dallocx, p, 0))                        \
  X(tc_malloc, tc_malloc, CALL(tc_malloc, SIZE), CALL(tc_free_sized, p, SIZE))                     \
  X(tc_realloc, tc_realloc, CALL(tc_realloc, small(), SIZE), CALL(tc_free, p))                     \
  X(mi_zalloc, mi_zalloc, CALL(mi_zalloc, SIZE), CALL(mi_free, p))                                 \
  X(mi_strdup, mi_strdup, CALL(mi_strdup, text), CALL(mi_free_size, p, SIZE))                      \
  X(mi_heap, mi_heap_calloc, CALL(mi_heap_calloc, CALL(mi_heap_get_default), 10UL, SIZE / 10), free(p))

__attribute__((noinline)) static void *small() { return malloc(10); }

#define DEFINE(site, needed, make, release)                                                        \
  extern "C" __attribute__((noinline)) void by_##site() {                                          \
    static void *volatile kept;                                                                    \
    for (volatile int round = 0; round < 2; round = round + 1) {                                   \
      void *p = nullptr;                                                                           \
      errno = EDOM;                                                                                \
      kept = p = make;                                                                             \
      printf(#site " %zu %d\n", malloc_usable_size(p), errno);                                     \
      if (!round) { release; }                                                                     \
    }                                                                                              \
  }
SITES(DEFINE)

static void *volatile spare;

static void refusals() {
  void *volatile block = small();
  errno = 0;
  bool is_refused = !malloc(too_much) && !calloc(too_much, 100) && !realloc(block, too_much);
  printf("refused %d %d\n", is_refused, errno);
  free(block);
  if (dlsym(RTLD_DEFAULT, "mi_malloc")) return; // whose operator new ends the program
  spare = small();
  std::set_new_handler([] {
    free(spare);
    std::set_new_handler(nullptr);
  });
  try {
    spare = operator new(too_much, ALIGNED);
  } catch (const std::bad_alloc &) {
    puts("bad_alloc");
  }
}

int main() {
  memset(text, 'x', SIZE - 1);
  refusals();
#define RUN(site, needed, ...) if (dlsym(RTLD_DEFAULT, #needed)) by_##site();
  SITES(RUN)
}
