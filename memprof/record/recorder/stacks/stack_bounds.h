// Tell how much of a stack can be read without asking the kernel.
#pragma once
#include "system/machine.h"

// The part of this thread's own stack that is known to be readable.
INTERNAL PER_THREAD struct range known_stack;

void extend_known_stack(u64 sp);

// An address up to which all memory from `sp` on is readable. On the thread's own stack that is
// its top. On another one, such as a fiber's, it is only the end of the page.
HOT u64 readable_end(u64 sp) {
  if (UNLIKELY(!is_in_range(known_stack, sp))) extend_known_stack(sp);
  return is_in_range(known_stack, sp) ? known_stack.end : round_up(sp, PAGE);
}
