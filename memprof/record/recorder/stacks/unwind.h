// Find the context of a call: walk its stack, or recognize it from an earlier walk.
//
// A memo lists the words of the stack that a walk depended on. If a later call has the same stack
// pointer and those words are unchanged, it has the same stack. Comparing them is several times
// faster than walking.
#pragma once
#include "file/options.h"
#include "stacks/rules.h"
#include "system/machine.h"

enum {
  MEMO_SET_BITS = 12,
  MEMO_WAYS = 4,
  LATEST_BITS = 10,
  MEMO_WORDS = 1 << 18,
  MOST_STEPS = 2 * MOST_FRAMES,
  MOST_CHECKS = 3 * MOST_STEPS,
};

struct origin {
  u32 context;
  u32 allocator_path; // a hash of the allocator's frames, which the context leaves out
};

// All zero at first. It serves one thread at a time.
struct unwinder {
  struct rules rules;
  u32 memo_sets[1 << MEMO_SET_BITS][MEMO_WAYS];
  u16 latest_memos[1 << LATEST_BITS]; // by pc and sp alone; tried first
  u64 memos[MEMO_WORDS];
  u32 memo_words;
  u32 unload_count;
  // These are here because the program's stack may be too small for them.
  u64 pcs[MOST_FRAMES], scratch[MOST_FRAMES], checks[MOST_CHECKS];
};

struct origin find_origin(struct unwinder *unwinder, const struct frame *caller);
