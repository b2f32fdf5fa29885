// The operating system, without libc's errno, locks and cancellation points.
#include "probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

extern char __libc_single_threaded __attribute__((weak)); // from glibc 2.32

long system_call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

bool reserve(struct buffer *buffer, size_t capacity) {
  if (capacity <= buffer->capacity) return true;
  capacity = (2 * capacity + PAGE - 1) / PAGE * PAGE;
  long address =
      buffer->data
          ? SYSTEM(mremap, buffer->data, buffer->capacity, capacity, MREMAP_MAYMOVE)
          : SYSTEM(mmap, 0, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (address < 0) return false;
  buffer->data = (void *)address;
  buffer->capacity = capacity;
  return true;
}

bool append(struct buffer *buffer, const void *data, size_t size) {
  if (!size) return true;
  if (!reserve(buffer, buffer->size + size)) return false;
  memcpy((char *)buffer->data + buffer->size, data, size);
  buffer->size += size;
  return true;
}

void release(struct buffer *buffer) {
  if (buffer->data) SYSTEM(munmap, buffer->data, buffer->capacity);
  *buffer = (struct buffer){0};
}

void add_text(struct path *path, const char *text) {
  size_t at = strlen(path->text);
  while (*text && at < sizeof path->text - 1) path->text[at++] = *text++;
  path->text[at] = '\0';
}

void add_number(struct path *path, u64 number) {
  char digits[24] = {0};
  char *first = &digits[sizeof digits - 1];
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  add_text(path, first);
}

void sleep_microseconds(long microseconds) {
  struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
  SYSTEM(nanosleep, &time);
}

u64 resident_bytes(void) {
  char text[64] = {0};
  long file = SYSTEM(open, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  SYSTEM(read, file, text, sizeof text - 1);
  SYSTEM(close, file);
  const char *second = strchr(text, ' ');
  u64 pages = 0;
  for (size_t at = 1; second && second[at] >= '0'; at++) pages = pages * 10 + second[at] - '0';
  return pages * PAGE;
}

u64 random_number(void) {
  u64 number = __builtin_ia32_rdtsc(); // stays if the kernel has nothing better
  SYSTEM(getrandom, &number, sizeof number, GRND_NONBLOCK);
  return number;
}

// The kernel reads the set of signals before it refuses the action.
bool is_readable(u64 address) {
  return SYSTEM(rt_sigprocmask, -1, address, NULL, sizeof(u64)) != -EFAULT;
}

bool has_had_threads(void) { return !&__libc_single_threaded || !__libc_single_threaded; }

void *next_definitions[HIDDEN_COUNT];

void **find_next_definitions(void) {
#define AS_NAME(function) #function,
  static const char *const names[] = {HIDDEN_FUNCTIONS(AS_NAME)};
  for (size_t number = 0; number < HIDDEN_COUNT; number++)
    next_definitions[number] = dlsym(RTLD_NEXT, names[number]);
  return next_definitions;
}
