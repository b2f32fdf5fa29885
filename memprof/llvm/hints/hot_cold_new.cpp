// The forms of operator new that take clang's hot and cold hints, implemented over jemalloc.
//
// Cold blocks come from an arena of their own, so they never share a page with other blocks.
//
// `memprof flags --use INDEX --jemalloc` compiles and links this file. To do that yourself,
// compile it as C++17 without -flto, and link with the shared libjemalloc.
#include <dlfcn.h>
#include <jemalloc/jemalloc.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <new>

enum class __hot_cold_t : unsigned char;

namespace {

constexpr __hot_cold_t kNotCold{128};  // lower hints are cold, and higher ones are hot or mixed

// jemalloc's thread cache would hand a freed cold block to the next busy caller, so operator delete
// bypasses it for cold blocks. This table marks each 64 KiB that has held one. A false mark only
// makes a delete slower.
constexpr std::size_t kRegions = 1 << 20;
std::atomic<bool> cold_regions[kRegions];

std::atomic<bool> &cold_mark(const void *block) {
  return cold_regions[(reinterpret_cast<std::uintptr_t>(block) >> 16) % kRegions];
}

// False if the program has its own operator new, or another allocator comes first.
bool jemalloc_serves_new() {
  void *(*const plain_new)(std::size_t) = operator new;
  Dl_info used, expected;
  return dladdr(reinterpret_cast<void *>(plain_new), &used) != 0 &&
         dladdr(reinterpret_cast<void *>(mallocx), &expected) != 0 &&
         used.dli_fbase == expected.dli_fbase;
}

// Returns the flags with which mallocx allocates in a new arena, or 0 if there can be none.
int create_cold_arena() {
  unsigned arena = 0;
  std::size_t size = sizeof arena;
  if (jemalloc_serves_new() && mallctl("arenas.create", &arena, &size, nullptr, 0) == 0) {
    return MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE;
  }
  std::fputs("hot_cold_new: operator new is not jemalloc's, so cold hints are ignored\n", stderr);
  return 0;
}

// Returns null if the block is not cold, or if there is no memory. The plain operator then
// allocates it, calls the new-handler or throws.
void *allocate_cold(std::size_t size, std::align_val_t alignment, __hot_cold_t hint) {
  if (hint >= kNotCold || size == 0) return nullptr;
  static const int in_cold_arena = create_cold_arena();
  if (in_cold_arena == 0) return nullptr;
  const auto bytes = static_cast<std::size_t>(alignment);
  void *block = mallocx(size, in_cold_arena | (bytes ? MALLOCX_ALIGN(bytes) : 0));
  if (block) cold_mark(block).store(true, std::memory_order_relaxed);
  return block;
}

// Frees the block if it may be cold, and returns whether it did.
bool release_cold(void *block) {
  if (!block || !cold_mark(block).load(std::memory_order_relaxed)) return false;
  dallocx(block, MALLOCX_TCACHE_NONE);
  return true;
}

// Returns the operator that the program would call without this file.
template <class Operator>
Operator *next_operator(const char *symbol) {
  return reinterpret_cast<Operator *>(dlsym(RTLD_NEXT, symbol));
}

}  // namespace

void *operator new(std::size_t size, __hot_cold_t hint) {
  void *block = allocate_cold(size, {}, hint);
  return block ? block : operator new(size);
}

void *operator new[](std::size_t size, __hot_cold_t hint) {
  void *block = allocate_cold(size, {}, hint);
  return block ? block : operator new[](size);
}

void *operator new(std::size_t size, const std::nothrow_t &tag, __hot_cold_t hint) noexcept {
  void *block = allocate_cold(size, {}, hint);
  return block ? block : operator new(size, tag);
}

void *operator new[](std::size_t size, const std::nothrow_t &tag, __hot_cold_t hint) noexcept {
  void *block = allocate_cold(size, {}, hint);
  return block ? block : operator new[](size, tag);
}

void *operator new(std::size_t size, std::align_val_t alignment, __hot_cold_t hint) {
  void *block = allocate_cold(size, alignment, hint);
  return block ? block : operator new(size, alignment);
}

void *operator new[](std::size_t size, std::align_val_t alignment, __hot_cold_t hint) {
  void *block = allocate_cold(size, alignment, hint);
  return block ? block : operator new[](size, alignment);
}

void *operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t &tag,
                   __hot_cold_t hint) noexcept {
  void *block = allocate_cold(size, alignment, hint);
  return block ? block : operator new(size, alignment, tag);
}

void *operator new[](std::size_t size, std::align_val_t alignment, const std::nothrow_t &tag,
                     __hot_cold_t hint) noexcept {
  void *block = allocate_cold(size, alignment, hint);
  return block ? block : operator new[](size, alignment, tag);
}

// These are weak, and forward as the standard library's do, so a program's own forms still win.
#define WEAK __attribute__((weak))
using std::align_val_t, std::nothrow_t, std::size_t;

WEAK void operator delete(void *p) noexcept {
  static auto *const next = next_operator<void(void *)>("_ZdlPv");
  if (!release_cold(p)) next(p);
}
WEAK void operator delete(void *p, size_t) noexcept { operator delete(p); }
WEAK void operator delete(void *p, const nothrow_t &) noexcept { operator delete(p); }
WEAK void operator delete[](void *p) noexcept { operator delete(p); }
WEAK void operator delete[](void *p, size_t) noexcept { operator delete[](p); }
WEAK void operator delete[](void *p, const nothrow_t &) noexcept { operator delete[](p); }

WEAK void operator delete(void *p, align_val_t a) noexcept {
  static auto *const next = next_operator<void(void *, align_val_t)>("_ZdlPvSt11align_val_t");
  if (!release_cold(p)) next(p, a);
}
WEAK void operator delete(void *p, size_t, align_val_t a) noexcept { operator delete(p, a); }
WEAK void operator delete(void *p, align_val_t a, const nothrow_t &) noexcept {
  operator delete(p, a);
}
WEAK void operator delete[](void *p, align_val_t a) noexcept { operator delete(p, a); }
WEAK void operator delete[](void *p, size_t, align_val_t a) noexcept { operator delete[](p, a); }
WEAK void operator delete[](void *p, align_val_t a, const nothrow_t &) noexcept {
  operator delete[](p, a);
}
