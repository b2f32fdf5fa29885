// Operators that take a hint, and print it.
#include <cstdio>
#include <new>

enum class __hot_cold_t : unsigned char;

static std::size_t printed(std::size_t size, __hot_cold_t hint) {
  std::printf("%zu bytes, hint %d\n", size, int(hint));
  return size;
}

void *operator new[](std::size_t size, __hot_cold_t hint) {
  return operator new[](printed(size, hint));
}

void *operator new[](std::size_t size, const std::nothrow_t &tag, __hot_cold_t hint) noexcept {
  return operator new[](printed(size, hint), tag);
}

void *operator new[](std::size_t size, std::align_val_t alignment, __hot_cold_t hint) {
  return operator new[](printed(size, hint), alignment);
}

void *operator new[](std::size_t size, std::align_val_t alignment, const std::nothrow_t &tag,
                     __hot_cold_t hint) noexcept {
  return operator new[](printed(size, hint), alignment, tag);
}
