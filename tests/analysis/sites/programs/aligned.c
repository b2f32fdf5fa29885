// Wrappers that align their block by hand, or pass it through a function that only returns it.
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
void *volatile keep;
volatile size_t unknown = 0, alignment = 64;

APART void *masked(size_t size) {
  char *raw = malloc(size + 64);
  if (!raw) return 0;
  void **block = (void **)(((uintptr_t)raw & ~(uintptr_t)63) + 64);
  block[-1] = raw;
  return block;
}
APART void *rounded(size_t size, size_t align) {
  void *raw = malloc(size + align + sizeof raw);
  void **block = (void **)(((uintptr_t)raw + sizeof raw + align - 1) & ~(align - 1));
  block[-1] = raw;
  return block;
}
APART void *by_distance(size_t size, size_t align) {
  char *raw = malloc(size + align);
  if (!raw) return 0;
  size_t distance = (~(uintptr_t)raw & (align - 1)) + 1;
  raw += distance;
  raw[-1] = (char)distance;
  return raw;
}
APART void *by_remainder(size_t size, size_t align) {
  char *raw = malloc(size + align + 16);
  char *block = raw + 16;
  block += align - (uintptr_t)block % align;
  ((size_t *)block)[-1] = block - raw;
  ((size_t *)block)[-2] = size;
  return block;
}
APART void *by_quotient(size_t size, size_t align) {
  char *raw = malloc(size + align + 8);
  void **block = (void **)(((uintptr_t)raw + align + 7) / align * align);
  block[-1] = raw;
  return block;
}
// As Redis tells the compiler that a block is larger than it asked for.
APART void *same(void *block, size_t size) {
  __asm__ volatile("" : "+r"(block) : "r"(size));
  return block;
}
APART void *widened(size_t size) { return same(malloc(size), size + 8); }
APART void *widened_and_told(size_t size, volatile size_t *usable) {
  void *block = same(malloc(size), size + 8);
  *usable = size + 8;
  return block;
}

// It aligns its block too, but then fills it in.
APART void *aligned_record(size_t size) {
  char *raw = malloc(size + 72);
  volatile size_t *block = (size_t *)(((uintptr_t)raw + 71) & ~(uintptr_t)63);
  block[-1] = (size_t)raw;
  block[0] = size;
  return (void *)block;
}

#define USER(name, size)                  \
  APART void name(void) {                 \
    volatile size_t n = size + unknown;   \
    keep = masked(n);                     \
    keep = rounded(n, alignment);         \
    keep = by_distance(n, alignment);     \
    keep = by_remainder(n, alignment);    \
    keep = by_quotient(n, alignment);     \
    keep = widened(n);                    \
    keep = aligned_record(n);             \
    keep = widened_and_told(n, &n);       \
  }
USER(small, 1000)
USER(large, 20000)

int main(void) {
  small();
  large();
  return 0;
}
