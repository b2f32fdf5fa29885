// The functions that map memory and give it back. Each passes the call on, and returns the result
// unchanged. glibc's malloc and its threads' stacks do not come through here.
#include "blocks/pools.h"
#include "entry/calls.h"
#include "entry/start.h"
#include "resident/look_times.h"
#include "resident/mappings.h"
#include "system/symbols.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

// The definition that the program would have got without the recorder.
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static __typeof__(&(name)) real;                                                               \
    if (!real) real = next_definition(#name);                                                      \
    real;                                                                                          \
  })

static bool is_allocators(u64 return_address) {
  return thread.is_busy || is_in_range(allocator_code, return_address);
}

static struct range pages_of(const void *start, size_t size) {
  return (struct range){(u64)start, (u64)start + round_up(size, PAGE)};
}

// A child of vfork shares the table along with the memory, so it keeps it up too.
static void record_mapping(struct frame caller, struct range range) {
  bool is_recording = current_mode() != PASSING;
  struct region region = {range.start, range.end, BY_ALLOCATOR, 0};
  if (!is_allocators(caller.pc)) {
    set_busy(true);
    region.mapper = BY_PROGRAM;
    region.context = is_recording ? origin_of(&caller).context : 0;
    if (is_recording) note_mapped_change((i64)(range.end - range.start));
    set_busy(false);
  }
  set_region(region);
}

static void forget(struct range range) {
  set_region((struct region){range.start, range.end, 0, 0});
}

// Called before the program makes the RSS fall.
static void before_release(u64 return_address, struct range range, bool is_unmapped) {
  if (current_mode() == PASSING || is_allocators(return_address)) return;
  set_busy(true);
  note_mapped_change(-(i64)(range.end - range.start));
  if (is_unmapped && has_pools) end_pool_objects(range);
  set_busy(false);
}

// Whether munmap will accept the range.
static bool is_valid(struct range range) {
  return range.start % PAGE == 0 && range.start < range.end && range.end <= 1UL << ADDRESS_BITS;
}

// A private mapping of a file gets anonymous pages as it is written.
static void *map(struct frame caller, void *hint, size_t size, int protection, int flags, int file,
                 off_t offset) {
  struct range wanted = pages_of(hint, size);
  if (flags & MAP_FIXED && is_valid(wanted)) before_release(caller.pc, wanted, true);
  void *start = REAL(mmap)(hint, size, protection, flags, file, offset);
  if (start == MAP_FAILED) return start;
  if ((flags & MAP_TYPE) == MAP_PRIVATE && (flags & MAP_ANONYMOUS || protection & PROT_WRITE))
    record_mapping(caller, pages_of(start, size));
  else
    forget(pages_of(start, size));
  return start;
}

EXPORTED void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
  return map(CALLER_OF(BY_MMAP), hint, size, protection, flags, file, offset);
}

EXPORTED void *mmap64(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
  return map(CALLER_OF(BY_MMAP), hint, size, protection, flags, file, offset);
}

// The range is forgotten first, since another thread may get its addresses at once.
EXPORTED int munmap(void *start, size_t size) {
  struct range range = pages_of(start, size);
  if (is_valid(range)) {
    before_release((u64)__builtin_return_address(0), range, true);
    forget(range);
  }
  return REAL(munmap)(start, size);
}

// As with realloc, the result is charged to this call.
EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
  enum { KEEPS_OLD = 4 }; // MREMAP_DONTUNMAP
  va_list rest;
  va_start(rest, flags);
  void *target = flags & (MREMAP_FIXED | KEEPS_OLD) ? va_arg(rest, void *) : NULL;
  va_end(rest);
  struct frame caller = CALLER_OF(BY_MMAP);
  struct range range = pages_of(old, old_size);
  struct region before = is_valid(range) ? region_at(range.start) : (struct region){0};
  bool is_unmapped = before.mapper != BY_NOBODY && !(flags & KEEPS_OLD);
  if (is_valid(range) && size < old_size)
    before_release(caller.pc, (struct range){pages_of(old, size).end, range.end}, is_unmapped);
  if (is_unmapped) forget(range);

  void *start = REAL(mremap)(old, old_size, size, flags, target);
  if (start == MAP_FAILED) {
    before.end = smaller(before.end, range.end);
    if (is_unmapped) set_region(before);
  } else if (before.mapper != BY_NOBODY) {
    record_mapping(caller, pages_of(start, size));
  } else {
    forget(pages_of(start, size));
  }
  return start;
}

EXPORTED int madvise(void *start, size_t size, int advice) {
  struct range range = pages_of(start, size);
  if ((advice == MADV_DONTNEED || advice == MADV_REMOVE) && is_valid(range))
    before_release((u64)__builtin_return_address(0), range, false);
  return REAL(madvise)(start, size, advice);
}

// A page that the break lies in belongs to whoever took its first byte.
static struct range between_breaks(u64 one, u64 other) {
  return (struct range){round_up(smaller(one, other), PAGE), round_up(larger(one, other), PAGE)};
}

static void before_new_break(u64 return_address, u64 old, u64 wanted) {
  if (wanted && wanted < old) before_release(return_address, between_breaks(old, wanted), true);
}

static void after_new_break(struct frame caller, u64 old, u64 now) {
  if (now > old)
    record_mapping(caller, between_breaks(old, now));
  else
    forget(between_breaks(old, now));
}

EXPORTED void *sbrk(intptr_t change) {
  struct frame caller = CALLER_OF(BY_MMAP);
  void *(*move)(intptr_t) = REAL(sbrk);
  if (change < 0) before_new_break(caller.pc, (u64)move(0), (u64)move(0) + (u64)change);
  void *old = move(change);
  if (change && old != (void *)-1) after_new_break(caller, (u64)old, (u64)old + (u64)change);
  return old;
}

EXPORTED int brk(void *wanted) {
  struct frame caller = CALLER_OF(BY_MMAP);
  u64 old = (u64)REAL(sbrk)(0);
  before_new_break(caller.pc, old, (u64)wanted);
  int status = REAL(brk)(wanted);
  after_new_break(caller, old, (u64)REAL(sbrk)(0));
  return status;
}
