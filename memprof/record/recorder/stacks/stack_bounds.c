#include "stacks/stack_bounds.h"

#include "system/system.h"

extern WEAK void *__libc_stack_end;

enum {
  MAIN_STACK_GAP = 1 << 27, // the kernel maps nothing else so near to the main stack's top
  LARGEST_STACK = 1 << 28,
};

PER_THREAD struct range known_stack;
static PER_THREAD bool is_complete;

// A new thread's stack reaches from its control block down to its guard page.
void extend_known_stack(u64 sp) {
  if (!known_stack.end) {
    is_complete = thread_pointer() == os.main_thread;
    u64 top = is_complete ? (u64)__libc_stack_end : thread_pointer();
    known_stack = (struct range){is_complete ? top - MAIN_STACK_GAP : top / PAGE * PAGE, top};
  }
  while (!is_complete && sp < known_stack.start && known_stack.end - sp < LARGEST_STACK) {
    is_complete = !is_readable(known_stack.start - PAGE);
    if (!is_complete) known_stack.start -= PAGE;
  }
}
