// Inline functions and templates that both units use, so that the linker has copies to discard.
#pragma once

#define ALWAYS inline __attribute__((always_inline))

extern "C" void *take(unsigned long bytes);
extern "C" void give(void *block);

namespace store {

template <typename T> struct Pool {
  T *items = nullptr;
  int count = 0;

  ALWAYS T *grab(int n) { return static_cast<T *>(take(n * sizeof(T))); }
  void push(T item);
  ~Pool() { give(items); }
};

template <typename T> void Pool<T>::push(T item) {
  T *larger = grab(count + 1);
  for (int i = 0; i < count; ++i)
    larger[i] = items[i];
  if (__builtin_expect(items != nullptr, 0))
    give(items);
  items = larger;
  items[count++] = item;
}

template <typename F> ALWAYS void repeat(int times, F action) {
  for (int i = 0; i < times; ++i) {
    int square = i * i;
    action(square);
  }
}

int checksum(int seed);

} // namespace store
