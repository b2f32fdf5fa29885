// Cold blocks of 1,000 bytes and more, each on another kind of path to operator new.
#include <unistd.h>

#include <cstdlib>
#include <new>

#define KEEP __attribute__((noinline))

template <class T> __attribute__((always_inline)) inline T *keep(T *block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

KEEP char *shared(unsigned long size) { return keep(new char[size]); }
KEEP char *deeper(unsigned long size) { return keep(shared(size)); }
KEEP char *behind_pointer(unsigned long size) { return keep(new char[size]); }
char *(*volatile pointer)(unsigned long) = behind_pointer;

KEEP void use(char *block) {
#pragma nounroll
  for (int at = 0; at < 100; at++) static_cast<volatile char *>(block)[at] = 1;
  delete[] block;
}

KEEP void allocate_cold() {
  keep(new char[1000]);
  keep(new (std::nothrow) char[2000]);
  keep(new (std::align_val_t{64}) char[4032]);
  keep(new (std::align_val_t{64}, std::nothrow) char[8000]);
  keep(shared(16000));
  keep(deeper(32000));
  keep(pointer(64000));  // a call through a pointer cannot go to a clone
  keep(malloc(128000));
}

int main(int argc, char **) {
  allocate_cold();
  use(shared(100));
  use(deeper(100));
  use(pointer(100));
  if (argc > 1) usleep(1100000);
}
