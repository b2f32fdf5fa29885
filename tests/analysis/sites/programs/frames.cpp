// Code that looks like the standard library's or the allocator's, and a template's instances.
#include "include/mylib/c++/17/mine.h"
#include <cstdlib>
#include <fstream>
#include <functional>
#include <vector>

#define APART __attribute__((noinline))
void *volatile keep;

#ifdef REPLACED
APART static void *tracked(size_t size) { return malloc(size); }
void *operator new(size_t size) { return tracked(size); }
void *operator new[](size_t size) { return operator new(size); }
void operator delete(void *block) noexcept { free(block); }
void operator delete(void *block, size_t) noexcept { free(block); }
#endif

struct Key {};
template <> struct std::hash<Key> {
  APART size_t operator()(Key) const { return keep = new char[3000], 0; }
};

template <int Size> APART char *fill() { return new char[Size]; }

APART void grow() { keep = new std::vector<char>(5000); }
APART void open_file() { keep = new std::ifstream("/dev/null"); }

int main() {
  keep = mine();
  std::hash<Key>()({});
  keep = fill<10>(), keep = fill<7000>(), keep = fill<20>();
  grow();
  open_file();
}
