// The operating system, without libc's errno, locks and cancellation points.
#pragma once
#include "system/machine.h"

#include <sys/syscall.h>
#include <time.h>

#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...)                                                 \
  system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

INTERNAL struct system {
  int (*read_clock)(clockid_t, struct timespec *); // the vDSO's, which nothing can replace
  const char *is_single_threaded;
  u64 main_thread; // its thread pointer
  i64 cpu_offset;  // of the kernel's rseq `cpu_id` from the thread pointer; 0 if there is none
  // The program may have a seccomp filter, which can kill it for a call that an allocator does
  // not make. Optional calls are then left out.
  bool is_sandboxed;
} os;

void start_system(void);
void sleep_microseconds(long microseconds);
u64 resident_bytes(void); // 0 if it cannot be read
u64 random_number(void);
u32 usable_cpu_count(void);
u32 ask_for_cpu(void);
bool is_readable(u64 address);

HOT bool is_single_threaded(void) { return *os.is_single_threaded; }

HOT u32 current_cpu(void) {
  return LIKELY(os.cpu_offset) ? *(const volatile u32 *)(thread_pointer() + (u64)os.cpu_offset)
                               : ask_for_cpu();
}

static inline u64 nanoseconds(clockid_t clock) {
  struct timespec time;
  os.read_clock(clock, &time);
  return (u64)time.tv_sec * 1000000000 + (u64)time.tv_nsec;
}
