// Start the recorder: from its constructor, or from an earlier call of malloc.
#pragma once
#include "file/process.h"

// The standard functions, as the program would have got them without the recorder.
INTERNAL struct allocator {
  void *(*malloc)(size_t);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void (*free)(void *);
  void *(*memalign)(size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void **, size_t, size_t);
  void *(*valloc)(size_t);
  void *(*pvalloc)(size_t);
  size_t (*malloc_usable_size)(void *);
} next;

enum mode start_recorder(void);

HOT enum mode current_mode(void) {
  enum mode mode = LOAD(process.mode);
  return LIKELY(mode != UNSTARTED) ? mode : start_recorder();
}
