// Calls each form of the hinted operator new, and prints how many pages hold both kinds of block.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <set>
#include <thread>
#include <vector>

enum class __hot_cold_t : unsigned char;
using std::align_val_t, std::nothrow, std::nothrow_t, std::size_t;

void *operator new(size_t, __hot_cold_t);
void *operator new[](size_t, __hot_cold_t);
void *operator new(size_t, const nothrow_t &, __hot_cold_t) noexcept;
void *operator new[](size_t, const nothrow_t &, __hot_cold_t) noexcept;
void *operator new(size_t, align_val_t, __hot_cold_t);
void *operator new[](size_t, align_val_t, __hot_cold_t);
void *operator new(size_t, align_val_t, const nothrow_t &, __hot_cold_t) noexcept;
void *operator new[](size_t, align_val_t, const nothrow_t &, __hot_cold_t) noexcept;

#ifdef OWN_NEW
void *operator new(size_t size) { return static_cast<char *>(malloc(size + 16)) + 16; }
void operator delete(void *block) noexcept { free(static_cast<char *>(block) - 16); }
void operator delete(void *block, size_t) noexcept { operator delete(block); }
#endif

constexpr align_val_t kAligned{256};
constexpr __hot_cold_t kCold{0};

void *allocate(int form, size_t size, __hot_cold_t hint) {
  switch (form) {
    case 0: return operator new(size, hint);
    case 1: return operator new[](size, hint);
    case 2: return operator new(size, nothrow, hint);
    case 3: return operator new[](size, nothrow, hint);
    case 4: return operator new(size, kAligned, hint);
    case 5: return operator new[](size, kAligned, hint);
    case 6: return operator new(size, kAligned, nothrow, hint);
    default: return operator new[](size, kAligned, nothrow, hint);
  }
}

void release(int form, void *block) {
  switch (form & 5) {
    case 0: return operator delete(block);
    case 1: return operator delete[](block);
    case 4: return operator delete(block, kAligned);
    default: return operator delete[](block, kAligned);
  }
}

void interleave(int form, std::vector<void *> &blocks) {
  std::set<uintptr_t> cold, others;
  int misaligned = 0, shared = 0;
  for (int round = 0; round < 500; round++) {
    release(form, allocate(form, 48, kCold));  // its place must not go to the next busy block
    for (int hint : {128, 0, 222, 1, 254}) {
      blocks.push_back(memset(allocate(form, 48, __hot_cold_t(hint)), 1, 48));
      const auto address = reinterpret_cast<uintptr_t>(blocks.back());
      (hint < 128 ? cold : others).insert(address / 4096);
      misaligned += address % (form < 4 ? 16 : 256) != 0;
    }
  }
  for (uintptr_t page : cold) shared += others.count(page);
  printf("%d shared, %d misaligned\n", shared, misaligned);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    try {
      puts(allocate(atoi(argv[1]), size_t{1} << 62, kCold) ? "allocated" : "null");
    } catch (const std::bad_alloc &) {
      puts("bad_alloc");
    }
    return 0;
  }
#ifdef OWN_NEW
  release(0, allocate(0, 48, kCold));
#else
  for (int form = 0; form < 8; form++) {
    std::vector<void *> blocks;  // they outlive their thread
    std::thread([&] { interleave(form, blocks); }).join();
    for (void *block : blocks) release(form, block);
  }
#endif
}
