// The shared library of shop.cpp.
#include <stdlib.h>

static void use(volatile char *block) {
  block[0] = 1;
  free((void *)block);
}

// `count` blocks of 3000 bytes.
void store_fill(int count) {
#pragma nounroll
  for (int i = 0; i < count; i++) use(malloc(3000));
}

__attribute__((noinline)) static void scratch(void) { use(malloc(222)); }

void store_setup(void) { scratch(); }
