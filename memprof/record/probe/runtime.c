// All that the probe assumes of LLVM's runtime is tried here first, on blocks of known sizes.
// The runtime records no free before its own constructor, so these leave no trace.
#include "probe.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

WEAK void __memprof_init(void);
WEAK int __memprof_profile_dump(void);
WEAK extern u64 __memprof_shadow_memory_dynamic_address;
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                   void (*)(const volatile void *));
WEAK const char *__sanitizer_get_report_path(void);
WEAK void __sanitizer_set_report_fd(void *);
WEAK void __sanitizer_set_death_callback(void (*)(void));

enum { LARGEST_SMALL_BLOCK = 131040, HOOK_CALLERS = 4, DUMP_FUNCTION_BYTES = 32 };

struct runtime runtime;

// The callers of the allocation hook, when it last ran.
static struct callers {
  u64 pcs[HOOK_CALLERS];
  size_t slots[HOOK_CALLERS];
} seen;

bool has_runtime(void) { return __memprof_init != NULL; }

bool has_static_runtime(void) { return is_in_program((u64)__memprof_init); }

const char *runtime_report_path(void) { return __sanitizer_get_report_path(); }

void set_runtime_report_file(long descriptor) { __sanitizer_set_report_fd((void *)descriptor); }

void on_runtime_death(void (*callback)(void)) { __sanitizer_set_death_callback(callback); }

static u64 relative_target(const u8 *end_of_instruction) {
  int32_t distance = 0;
  memcpy(&distance, end_of_instruction - sizeof distance, sizeof distance);
  return (u64)end_of_instruction + (u64)distance;
}

// __memprof_profile_dump is `allocator.FinishAndWrite()`, and neither of the two is exported.
static bool find_allocator(void) {
  static const u8 load_rdi[] = {0x48, 0x8d, 0x3d};
  enum { LOAD_BYTES = 7, CALL = 0xe8, CALL_BYTES = 5 };
  const u8 *code = (const u8 *)__memprof_profile_dump;
  for (size_t at = 0; code && !runtime.allocator && at < DUMP_FUNCTION_BYTES; at++) {
    if (memcmp(code + at, load_rdi, sizeof load_rdi) != 0) continue;
    for (size_t call = at + LOAD_BYTES; call < DUMP_FUNCTION_BYTES; call++) {
      if (code[call] != CALL) continue;
      runtime.allocator = (void *)relative_target(code + at + LOAD_BYTES);
      runtime.write_dump = (void (*)(void *))relative_target(code + call + CALL_BYTES);
      break;
    }
  }
  return runtime.allocator;
}

bool is_runtime_allocator(const void *object) { return object && object == runtime.allocator; }

// A program calls that function directly, so no definition of ours could come before it.
bool divert_dump_function(int (*replacement)(void)) {
  struct __attribute__((packed)) {
    u8 move_to_rax[2];
    u64 address;
    u8 jump_to_rax[2];
  } jump = {{0x48, 0xb8}, (u64)replacement, {0xff, 0xe0}};
  u64 code = (u64)__memprof_profile_dump;
  // The whole segment: clang 15 and 16 would record its parts as modules.
  struct range segment = segment_around(code);
  u64 page = segment.start / PAGE * PAGE;
  u64 size = segment.end - page;
  if (SYSTEM(mprotect, page, size, PROT_READ | PROT_WRITE | PROT_EXEC) < 0) return false;
  memcpy((void *)code, &jump, sizeof jump);
  SYSTEM(mprotect, page, size, PROT_READ | PROT_EXEC);
  return true;
}

void see_checked_block(const u64 *hook_frame) {
  struct frame frame = caller_of(hook_frame);
  seen = (struct callers){0};
  for (size_t depth = 0; depth < HOOK_CALLERS; depth++) {
    seen.pcs[depth] = frame.pc;
    seen.slots[depth] = (size_t)((const u64 *)frame.sp - 1 - hook_frame);
    if (!step_out(&frame)) break;
  }
}

struct header *new_block(size_t size) {
  struct header *block = malloc(size);
  __asm__ volatile("" : "+r"(block) : : "memory"); // so that the compiler assumes nothing of it
  return block - 1;
}

static bool check_small_blocks(void) {
  struct header *least = new_block(1);
  struct header *most = new_block(LARGEST_SMALL_BLOCK);
  u64 since = milliseconds(CLOCK_REALTIME) - most->origin.time;
  runtime.epoch = since / 1000 * 1000;
  // Each class of sizes has a region of at least 32 GiB, in the order of the sizes.
  runtime.small_begin = (u64)least - (1UL << 30);
  runtime.small_end = (u64)most + (1UL << 35);
  bool holds = least->size == 1 && most->size == LARGEST_SMALL_BLOCK && least < most &&
               runtime.small_end - runtime.small_begin < 1UL << 42 && !least->origin.is_aligned &&
               least->origin.stack_id && least->origin.stack_id < 1 << 24 &&
               (u64)least % sizeof *least == 0;
  free(least + 1);
  free(most + 1);
  return holds;
}

static bool check_large_block(void) {
  struct header *block = new_block(LARGEST_SMALL_BLOCK + 1);
  const u64 *page_before = (const u64 *)((u64)block - PAGE); // the allocator's, and nearly empty
  bool holds = (u64)block % PAGE == 0 && block->size == LARGEST_SMALL_BLOCK + 1 &&
               ((u64)block < runtime.small_begin || (u64)block >= runtime.small_end) &&
               is_readable((u64)page_before) && *page_before == (u64)page_before;
  if (holds) {
    struct origin origin = block->origin;
    block->marker = (struct marker){MARKER_MAGIC, block};
    holds = malloc_usable_size(block + 1) == LARGEST_SMALL_BLOCK + 1;
    block->origin = origin;
  }
  free(block + 1);
  return holds;
}

// Only clang 22 and later export whether this is a histogram build. So see what an allocation
// clears. The histograms of clang 19 go by the low 32 bits of an address.
static bool check_counters(void) {
  static const u64 cell_masks[] = {~7UL, 0xfffffff8, 0};
  enum { SIZE = 32 };
  runtime.shadow = __memprof_shadow_memory_dynamic_address;
  for (size_t kind = 0; kind < COUNT_OF(cell_masks); kind++) {
    runtime.cell_mask = cell_masks[kind];
    u64 first = (u64)(new_block(SIZE) + 1);
    u64 last_cell = (first + SIZE - 1) & (runtime.cell_mask ? runtime.cell_mask : ~63UL);
    volatile u8 *counter = (u8 *)(runtime.shadow + (last_cell >> 3));
    free((void *)first);
    *counter = 1;
    struct header *second = new_block(SIZE);
    bool is_cleared = (u64)(second + 1) == first && !*counter;
    *counter = 0;
    free(second + 1);
    if (is_cleared) return true;
  }
  return false;
}

// The runtime's realloc is an allocation and then a free. It is told by a return address.
static bool check_realloc(void) {
  void *(*volatile reallocate)(void *, size_t) = realloc;
  void *block = new_block(1) + 1;
  struct callers of_malloc = seen;
  free(reallocate(block, 2));
  for (size_t depth = 0; depth < HOOK_CALLERS; depth++) {
    if (seen.pcs[depth] == of_malloc.pcs[depth]) continue;
    runtime.realloc_slot = seen.slots[depth];
    runtime.realloc_return = seen.pcs[depth];
    return runtime.realloc_return;
  }
  return false;
}

const char *check_runtime(void) {
  __memprof_init(); // starts its clock too, which is otherwise left to instrumented code
  if (!__sanitizer_install_malloc_and_free_hooks || !&__memprof_shadow_memory_dynamic_address ||
      !__sanitizer_get_report_path || !__sanitizer_set_report_fd || !__sanitizer_set_death_callback)
    return "the program does not export the runtime's functions";
  if (!find_allocator()) return "this runtime's dump function is not as in clang 14 to 23";
  if (!__sanitizer_install_malloc_and_free_hooks(on_allocation, on_free))
    return "the runtime has no room for its hooks";
  free(new_block(1) + 1);
  if (!seen.pcs[0]) return "malloc does not call its hooks (the program has a malloc of its own)";
  if (!check_small_blocks() || !check_large_block())
    return "this runtime's blocks are not laid out as in clang 14 to 23";
  if (!check_counters()) return "this runtime's counters are not laid out as in clang 14 to 23";
  if (!check_realloc()) return "this runtime's realloc is not as in clang 14 to 23";
  return NULL;
}
