// All their arguments are integers or pointers, so one wrapper with six arguments serves them all.
#include "entry/extensions.h"

#include "entry/calls.h"
#include "system/divert.h"

enum kind {
  NEW, // may throw, or call the program's new_handler
  NEW_ARRAY,
  MAKE,
  MAKE_SMALL, // takes only sizes up to a limit, which padding could pass
  MAKE_INTO,  // stores the block through a pointer, and returns an error number
  COPY_TEXT,
  RESIZE,
  RESIZE_OR_FREE, // frees the block if it fails
  EXPAND,         // in place, and returns the block's usable size
  FREE,
  FREE_SIZED,
  MEASURE, // returns a block's usable size
  PREDICT, // returns the usable size that a request would get
};
enum { ARGUMENTS = 6, NONE = ARGUMENTS };

struct signature {
  u8 kind, block, size, count;
};

enum {
#define X(name, ...) NUMBER_OF_##name,
#include "entry/extensions.def"
#undef X
  EXTENSION_COUNT
};

static struct diversion diversions[EXTENSION_COUNT];
static void *plain_free;

HOT u64 call(void *function, const u64 *a) {
  return ((u64 (*)(u64, u64, u64, u64, u64, u64))function)(a[0], a[1], a[2], a[3], a[4], a[5]);
}

// Returns the size that the program asked for, and adds the padding to the arguments.
HOT u64 pad_request(struct signature signature, u64 *arguments) {
  u64 size = signature.size == NONE ? 0 : arguments[signature.size];
  if (signature.count != NONE && __builtin_mul_overflow(size, arguments[signature.count], &size))
    return UINT64_MAX;
  if (signature.size == NONE || !block_padding || (signature.kind >= RESIZE && !size)) return size;
  if (signature.count != NONE) arguments[signature.count] = 1;
  arguments[signature.size] = padded(size);
  return size;
}

HOT u64 allocate(struct signature signature, void *function, u64 *arguments, struct frame caller,
                 enum mode mode) {
  enum kind kind = signature.kind;
  u64 size = pad_request(signature, arguments);
  if (kind == MAKE_SMALL && block_padding) function = diversions[NUMBER_OF_mi_zalloc].original;
  bool *mark = kind <= NEW_ARRAY ? &thread.is_in_new : &thread.is_busy;
  *mark = true;
  u64 result = call(function, arguments);
  *mark = false;
  void *block = (void *)result;
  if (kind == MAKE_INTO) block = (int)result ? NULL : *(void **)arguments[signature.block];
  if (kind == COPY_TEXT && block) size = text_length(block) + 1;
  if (UNLIKELY(is_in_range(allocator_code, caller.pc))) spare_from_scan(block);
  if (wants_block(mode, size)) {
    set_busy(true);
    (kind == COPY_TEXT ? after_allocation : after_plain_allocation)(caller, block, size);
  }
  return result;
}

HOT u64 resize(struct signature signature, void *function, u64 *arguments, struct frame caller,
               enum mode mode) {
  void *old = (void *)arguments[signature.block];
  u64 size = pad_request(signature, arguments);
  struct resize resize = before_resize(mode, old, wants_block(mode, size));
  u64 result = call(function, arguments);
  void *block = (void *)result;
  if (signature.kind == EXPAND) {
    block = result >= padded(size) ? old : NULL;
    result -= smaller(result, block_padding);
  }
  after_resize(&resize, caller, block, signature.kind == RESIZE_OR_FREE && !block ? 0 : size);
  return result;
}

HOT enum entry_point entry_point_of(struct signature signature) {
  if (signature.kind <= NEW_ARRAY) return signature.kind == NEW ? BY_NEW : BY_ARRAY_NEW;
  if (signature.kind >= RESIZE) return BY_REALLOC;
  return signature.count == NONE ? BY_MALLOC : BY_CALLOC;
}

COLD static u64 wrap(struct signature signature, void *function, u64 *arguments,
                     const u64 *frame_address) {
  struct frame caller = frame_above(frame_address, entry_point_of(signature));
  enum mode mode = LIKELY(LOAD(process.mode)) ? process.mode : begin_in_child();
  if (signature.kind == FREE || signature.kind == FREE_SIZED) {
    before_free(mode, (void *)arguments[signature.block]);
    // With padding, the size that the program gives is not the block's.
    return call(signature.kind == FREE_SIZED && block_padding ? plain_free : function, arguments);
  }
  if (is_nested(caller.pc)) return call(function, arguments);
  if (signature.kind < RESIZE) return allocate(signature, function, arguments, caller, mode);
  if (signature.kind < FREE) return resize(signature, function, arguments, caller, mode);
  pad_request(signature, arguments);
  if (!uses_spare_bytes) uses_spare_bytes = true;
  set_busy(true);
  u64 size = call(function, arguments);
  set_busy(false);
  if (signature.kind == MEASURE) return without_padding((void *)arguments[signature.block], size);
  return size - (size >= block_padding ? block_padding : 0);
}

#define X(name, ...)                                                                               \
  static u64 wrap_##name(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) {                               \
    return wrap((struct signature){__VA_ARGS__}, diversions[NUMBER_OF_##name].original,            \
                (u64[]){a, b, c, d, e, f}, __builtin_frame_address(0));                            \
  }
#include "entry/extensions.def"
#undef X

static struct diversion diversions[EXTENSION_COUNT] = {
#define X(name, ...) {#name, wrap_##name, NULL},
#include "entry/extensions.def"
#undef X
};

void divert_extensions(const loaded_module *allocator, void (*free)(void *)) {
  plain_free = free;
  divert(allocator, diversions, EXTENSION_COUNT);
}
