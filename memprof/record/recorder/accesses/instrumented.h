// What the recorder shares with runtime/runtime.c, the object that `memprof flags` links into each
// instrumented module. Programs outlive the memprof that built them, so nothing here may change:
// add a new note type and a new entry point instead.
#pragma once
#include "system/system.h"

#include <sys/mman.h>

// Each module has an ELF note of this name and type. Its content is the distance from there to the
// module's `struct instrumented_module`, as 32 bits.
#define MODULE_NOTE_NAME "memprof"
#define MODULE_NOTE_TYPE 1

struct instrumented_module {
  bool counts_fields;          // it was linked with `memprof flags --fields` or `--histogram`
  const bool *has_histogram;   // clang's __memprof_histogram. Any of these pointers may be null
  const char *log_path;        // from -fmemory-profile=FOLDER
  const char *default_options; // from -memprof-runtime-default-options
  const char *(*get_default_options)(void);
};

// A u64 for each 64 bytes of the address space, where no kernel puts a program or its libraries.
static const uint64_t SHADOW_BYTES = 1UL << (ADDRESS_BITS - 3);
static const uint64_t SHADOW_ADDRESS = 1UL << (ADDRESS_BITS - 1);

// What a module's code calls, and where its inline code counts.
struct access_counter {
  uint64_t shadow;
  void (*load)(uint64_t address);
  void (*store)(uint64_t address);
  void (*range)(uint64_t address, uint64_t size);
  int (*dump)(void);
};

// The recorder's entry point. It returns null if it does not count accesses.
#define ATTACH_FUNCTION "__memprof_attach_v1"
typedef const struct access_counter *attach_function(void);

// Returns the address of the shadow memory, or 0 if there is no room for it.
//
// Instrumented code may run before any constructor, and modules cannot find each other by then.
// So they all ask for one address, and the first marks the memory. This needs no relocation.
static inline uint64_t reserve_shadow(void) {
  const uint64_t mark = 0x776f64616873706d; // "mpshadow", in the counter of address 0
  const long efault = -14;
  // The kernel reads the mask before it refuses the other argument.
  long answer = SYSTEM(rt_sigprocmask, -1, SHADOW_ADDRESS, 0, sizeof mark);
  // NOLINTNEXTLINE(clang-analyzer-core.FixedAddressDereference)
  if (answer != efault && *(const uint64_t *)SHADOW_ADDRESS == mark) return SHADOW_ADDRESS;
  long shadow = SYSTEM(mmap, SHADOW_ADDRESS, SHADOW_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shadow < 0) return 0;
  SYSTEM(madvise, shadow, SHADOW_BYTES, MADV_DONTDUMP);
  SYSTEM(madvise, shadow, SHADOW_BYTES, MADV_NOHUGEPAGE);
  *(uint64_t *)shadow = mark;
  return (uint64_t)shadow;
}
