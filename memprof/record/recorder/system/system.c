#include "system/system.h"

#include "system/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>

// From glibc 2.32 and 2.35.
extern WEAK char __libc_single_threaded;
extern WEAK const ptrdiff_t __rseq_offset;
extern WEAK const unsigned __rseq_size;

static int read_clock_by_system_call(clockid_t clock, struct timespec *time) {
  return (int)SYSTEM(clock_gettime, clock, time);
}

static const char never = 0;
struct system os = {.read_clock = read_clock_by_system_call, .is_single_threaded = &never};
static long (*read_cpu)(u32 *cpu, u32 *node, void *unused);

void start_system(void) {
  enum { CPU_ID_AT = 4 };
  const loaded_module *vdso = module_defining(first_module(), "__vdso_clock_gettime");
  if (vdso) os.read_clock = address_in(vdso, "__vdso_clock_gettime");
  os.main_thread = thread_pointer();
  read_cpu = address_in(vdso, "__vdso_getcpu");
  if (&__libc_single_threaded) os.is_single_threaded = &__libc_single_threaded;
  if (&__rseq_size && __rseq_size) os.cpu_offset = __rseq_offset + CPU_ID_AT;
}

void sleep_microseconds(long microseconds) {
  struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
  SYSTEM(clock_nanosleep, CLOCK_MONOTONIC, 0, &time);
}

u64 resident_bytes(void) {
  char text[64] = {0};
  long file = os.is_sandboxed ? -1 : SYSTEM(openat, AT_FDCWD, "/proc/self/statm", O_CLOEXEC);
  if (file < 0) return 0;
  SYSTEM(read, file, text, sizeof text - 2);
  SYSTEM(close, file);
  const char *digit = text;
  while (*digit > ' ') digit++; // the second number is the one wanted
  u64 pages = 0;
  while (*++digit >= '0') pages = pages * 10 + (u64)(*digit - '0');
  return pages * PAGE;
}

u64 random_number(void) {
  u64 number = mix(nanoseconds(CLOCK_REALTIME), (u64)SYSTEM(getpid)); // if the kernel has none
  if (!os.is_sandboxed) SYSTEM(getrandom, &number, sizeof number, GRND_NONBLOCK);
  return number;
}

u32 usable_cpu_count(void) {
  u64 mask[16] = {0};
  if (SYSTEM(sched_getaffinity, 0, sizeof mask, mask) < 0) return sizeof mask * 8;
  u32 count = 0;
  for (size_t word = 0; word < COUNT_OF(mask); word++)
    for (u64 bits = mask[word]; bits; bits &= bits - 1) count++;
  return count;
}

u32 ask_for_cpu(void) {
  u32 cpu = 0;
  if (read_cpu) read_cpu(&cpu, NULL, NULL);
  return cpu;
}

// The kernel reads the set of signals before it rejects the invalid action.
bool is_readable(u64 address) {
  return SYSTEM(rt_sigprocmask, -1, address, NULL, sizeof(u64)) != -EFAULT;
}
