// The standard allocation functions. Each passes the call on, and returns the result unchanged.
#include "entry/calls.h"
#include "entry/start.h"

#include <malloc.h>
#include <stdlib.h>

// Returns the result of `call`, and records it as a block of `size` bytes.
#define ALLOCATE(entry, size, call)                                                                \
  if (!wants_block(current_mode(), size) || UNLIKELY(is_nested((u64)__builtin_return_address(0)))) \
    return call;                                                                                   \
  set_busy(true);                                                                                  \
  return after_plain_allocation(CALLER_OF(entry), call, size)

EXPORTED void *malloc(size_t size) { ALLOCATE(BY_MALLOC, size, next.malloc(padded(size))); }

EXPORTED void *calloc(size_t count, size_t size) {
  size_t total = 0;
  bool is_too_large = __builtin_mul_overflow(count, size, &total);
  ALLOCATE(BY_CALLOC, total,
           block_padding && !is_too_large ? next.calloc(1, padded(total))
                                          : next.calloc(count, size));
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  ALLOCATE(BY_MEMALIGN, size, next.memalign(alignment, padded(size)));
}

// Some allocators insist that the size is a multiple of the alignment.
static size_t padded_for(size_t alignment, size_t size) {
  return block_padding ? larger(size, size + larger(alignment, block_padding)) : size;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  ALLOCATE(BY_MEMALIGN, size, next.aligned_alloc(alignment, padded_for(alignment, size)));
}

EXPORTED void *valloc(size_t size) { ALLOCATE(BY_MEMALIGN, size, next.valloc(padded(size))); }

EXPORTED void *pvalloc(size_t size) { ALLOCATE(BY_MEMALIGN, size, next.pvalloc(padded(size))); }

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size) {
  if (!wants_block(current_mode(), size) || is_nested((u64)__builtin_return_address(0)))
    return next.posix_memalign(result, alignment, padded(size));
  set_busy(true);
  int error = next.posix_memalign(result, alignment, padded(size));
  after_plain_allocation(CALLER_OF(BY_MEMALIGN), error ? NULL : *result, size);
  return error;
}

EXPORTED void free(void *block) {
  before_free(current_mode(), block);
  next.free(block);
}

EXPORTED void *realloc(void *block, size_t size) {
  enum mode mode = current_mode();
  size_t request = block && !size ? 0 : padded(size);
  bool is_wanted = wants_block(mode, size);
  if ((!is_wanted && !may_know_block(mode, block)) || is_nested((u64)__builtin_return_address(0)))
    return next.realloc(block, request);
  struct resize resize = before_resize(mode, block, is_wanted);
  return after_resize(&resize, CALLER_OF(BY_REALLOC), next.realloc(block, request), size);
}

EXPORTED size_t malloc_usable_size(void *block) {
  current_mode();
  if (!uses_spare_bytes && !thread.is_busy) uses_spare_bytes = true;
  return without_padding(block, next.malloc_usable_size(block));
}
