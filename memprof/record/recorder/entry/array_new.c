#include "entry/array_new.h"

#include "stacks/rules.h"
#include "system/divert.h"

static struct diversion diversions[2];

static void *new_array(size_t size) {
  void *block = ((void *(*)(size_t))diversions[0].original)(size);
  __asm__ volatile(""); // no tail call
  return block;
}

static void *new_aligned_array(size_t size, size_t alignment) {
  void *block = ((void *(*)(size_t, size_t))diversions[1].original)(size, alignment);
  __asm__ volatile("");
  return block;
}

void divert_array_new(void) {
  const loaded_module *library = module_defining(first_module(), "_Znam");
  if (!library || !is_cxx_library(library) || module_defining(first_module(), "_Znwm") != library)
    return;
  diversions[0] = (struct diversion){"_Znam", new_array, NULL};
  diversions[1] = (struct diversion){"_ZnamSt11align_val_t", new_aligned_array, NULL};
  note_allocator_function(new_array, BY_ARRAY_NEW);
  note_allocator_function(new_aligned_array, BY_ARRAY_NEW);
  divert(library, diversions, COUNT_OF(diversions));
}
