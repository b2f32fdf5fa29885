// Whole stacks, quickly. The runtime asks libgcc, which reads the unwind tables anew for every
// frame of every call. We answer in its place, and remember the rule for each return address.
// Any other caller, and so every exception, gets the real functions.
#include "probe.h"

#include <unwind.h>

// The runtime unwinds for a free too, and never looks at the result.
WEAK void __interceptor_free(void *);
WEAK void ___interceptor_free(void *);
WEAK void _ZdlPv(void *); // the four common forms of operator delete
WEAK void _ZdaPv(void *);
WEAK void _ZdlPvm(void *, size_t);
WEAK void _ZdaPvm(void *, size_t);

enum {
  MOST_FRAMES = 256,
  RUNTIME_FRAMES = 3, // from the unwinder's caller to the function that the program called
  INDEX_BITS = 18,
  ADDRESS_BITS = 47,
  SIZE_BITS = 21,
  DEPTH_BITS = 8,
};

// One word, so that threads share it with no lock. The cache cannot fill up: it forgets.
union slot {
  u64 word;
  struct {
    u64 high_pc : ADDRESS_BITS - INDEX_BITS;
    u64 is_second_choice : 1;
    u64 is_used : 1;
    u64 is_in_free : 1;
    u64 kind : 3;
    u64 bp_words : DEPTH_BITS;
    u64 frame_words : SIZE_BITS;
  };
};

static u64 cache[1 << INDEX_BITS];
static _Unwind_Trace_Fn runtime_callback;
static PER_THREAD const u64 *current_pc; // passed to the callback as its context

void forget_rules(void) {
  for (size_t index = 0; index < COUNT_OF(cache); index++)
    if (LOAD(cache[index])) STORE(cache[index], 0);
}

static bool is_free(u64 function) {
  const void *frees[] = {__interceptor_free, ___interceptor_free, _ZdlPv, _ZdaPv, _ZdlPvm, _ZdaPvm};
  for (size_t number = 0; function && number < COUNT_OF(frees); number++)
    if ((u64)frees[number] == function) return true;
  return false;
}

__attribute__((noinline)) static union slot learn_rule(u64 pc, size_t index) {
  struct rule rule = find_rule(pc);
  bool fits = !(rule.frame_size % 8) && !(rule.frame_size / 8 >> SIZE_BITS) &&
              !(rule.bp_depth / 8 >> DEPTH_BITS);
  union slot slot = {0};
  slot.high_pc = pc >> INDEX_BITS;
  slot.is_second_choice = LOAD(cache[index]) != 0;
  slot.is_used = true;
  slot.is_in_free = is_free(rule.function);
  slot.kind = fits ? rule.kind : INTRICATE;
  slot.bp_words = rule.bp_depth / 8;
  slot.frame_words = rule.frame_size / 8;
  STORE(cache[index ^ slot.is_second_choice], slot.word);
  return slot;
}

static inline union slot rule_for(u64 pc) {
  size_t index = (pc ^ pc >> INDEX_BITS) % COUNT_OF(cache);
  for (unsigned choice = 0; choice < 2; choice++) {
    union slot slot = {LOAD(cache[index ^ choice])};
    if (slot.high_pc == pc >> INDEX_BITS && slot.is_second_choice == choice && slot.is_used)
      return slot;
  }
  return learn_rule(pc, index);
}

// Where there is no table we trust the frame pointer, and from then on test what we read.
static bool can_read(u64 address, const struct frame *frame) {
  return address % 8 == 0 && address >= frame->sp &&
         (address / PAGE == (frame->sp - 8) / PAGE || is_readable(address));
}

static inline bool follow(struct frame *frame, union slot rule, bool is_guessing) {
  if (rule.kind >= OUTERMOST) return false;
  u64 sp = (rule.kind == FROM_SP ? frame->sp : frame->bp) + 8 * (u64)rule.frame_words;
  u64 saved_bp = sp - 8 * (u64)rule.bp_words;
  if (is_guessing && !(can_read(sp - 8, frame) && (!rule.bp_words || can_read(saved_bp, frame))))
    return false;
  if (rule.bp_words) frame->bp = *(const u64 *)saved_bp;
  frame->pc = *(const u64 *)(sp - 8);
  frame->sp = sp;
  return frame->pc >= PAGE && !(frame->pc >> ADDRESS_BITS);
}

struct frame caller_of(const u64 *frame_address) {
  return (struct frame){frame_address[1], (u64)(frame_address + 2), frame_address[0]};
}

bool step_out(struct frame *frame) { return follow(frame, rule_for(frame->pc), true); }

// The number of frames, or 0 if one of them needs libgcc.
static size_t walk(struct frame frame, u64 *pcs) {
  bool is_guessing = false;
  size_t count = 0;
  for (;;) {
    pcs[count++] = frame.pc;
    if (count == MOST_FRAMES || process.state == DUMPING) return count;
    union slot rule = rule_for(frame.pc);
    if (rule.is_in_free && count <= RUNTIME_FRAMES) return count;
    if (rule.kind == INTRICATE && !is_guessing) return 0;
    is_guessing |= rule.kind == NO_TABLE;
    if (!follow(&frame, rule, is_guessing)) return count;
  }
}

__attribute__((noinline)) static bool trace(struct frame frame, void *argument) {
  u64 pcs[MOST_FRAMES];
  size_t count = walk(frame, pcs);
  const u64 *interrupted = current_pc;
  for (size_t number = 0; number < count; number++) {
    current_pc = &pcs[number];
    if (runtime_callback((struct _Unwind_Context *)&pcs[number], argument) != _URC_NO_REASON) break;
  }
  current_pc = interrupted;
  return count;
}

EXPORTED _Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn callback, void *argument) {
  if (process.state == CHECKING && !runtime_callback) runtime_callback = callback;
  if (callback == runtime_callback && trace(caller_of(__builtin_frame_address(0)), argument))
    return _URC_END_OF_STACK;
  return NEXT(_Unwind_Backtrace)(callback, argument); // a jump, so that it sees no frame of ours
}

EXPORTED _Unwind_Ptr _Unwind_GetIP(struct _Unwind_Context *context) {
  if ((const u64 *)context == current_pc) return *current_pc;
  return NEXT(_Unwind_GetIP)(context);
}
