// Types and macros that every file of the recorder uses. docs/recorder.md says how it works.
//
// The recorder runs inside the program's calls of malloc. So it takes its memory from mmap, makes
// its own system calls, leaves errno alone, and never waits without a limit.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define EXPORTED __attribute__((visibility("default")))
#define WEAK __attribute__((weak, visibility("default")))
// Lets the compiler address another file's variable directly, instead of through the GOT.
#define INTERNAL extern __attribute__((visibility("hidden")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define HOT static inline __attribute__((always_inline))
#define COLD __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define COMPILER_BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const u64 GOLDEN_RATIO = 0x9E3779B97F4A7C15; // the multiplier of all hashes

static inline u64 smaller(u64 one, u64 other) { return one < other ? one : other; }
static inline u64 larger(u64 one, u64 other) { return one > other ? one : other; }
static inline u64 round_up(u64 size, u64 unit) { return (size + unit - 1) / unit * unit; }

// Adds a word to a hash. The high bits of the result are the best mixed.
static inline u64 mix(u64 hash, u64 word) {
  return ((hash << 29 | hash >> 35) ^ word) * GOLDEN_RATIO;
}

struct range {
  u64 start, end;
};
static inline bool is_in_range(struct range range, u64 address) {
  return address - range.start < range.end - range.start;
}
