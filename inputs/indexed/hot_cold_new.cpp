// Stands in for tcmalloc's operator new[] that takes a hint, and prints what it is given.
#include <cstdio>
#include <new>

enum class __hot_cold_t : unsigned char;

void *operator new[](std::size_t size, __hot_cold_t hint) {
  std::printf("%zu bytes, hint %d\n", size, int(hint));
  return operator new[](size);
}
