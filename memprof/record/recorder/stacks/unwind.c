#include "stacks/unwind.h"

#include "file/process.h"
#include "stacks/contexts.h"
#include "stacks/stack_bounds.h"

enum {
  KEY_FRAMES = 3,        // a memo is filed under its first frames, as wrappers have many callers
  SANITIZER_FRAMES = 12, // at most, between a hook and the allocator's entry point
  POSITION_BITS = 16,
  MEMO_ALIGNMENT = MEMO_WORDS >> POSITION_BITS,
};

// A check is a word's expected value, shifted left, and its position in words above the sp.
struct memo {
  u64 call, sp;
  u64 bp; // 0 if the walk did not depend on it
  struct origin origin;
  u64 check_count;
  u64 checks[];
};

struct walk {
  struct frame frame;
  u64 first_sp, readable_end;
  u64 bp_source; // where the frame's bp was loaded from; 0: the register; 1: checked already
  u32 pc_count, check_count;
  u32 allocator_path;
  bool needs_bp, is_repeatable, is_in_generated_code, is_in_hook;
};

// Like a return address, it goes into the file less one.
HOT u64 pc_of_entry_point(u64 entry) { return entry + 2; }

HOT u64 call_of(const struct frame *caller) { return caller->pc | caller->callee << ALIAS_SHIFT; }

// Unwind tables can mislead, as where a fiber library switches stacks, so no address is trusted.
HOT bool load(struct walk *walk, u64 address, u64 *value) {
  if (UNLIKELY(address < walk->frame.sp || address % 8)) return false;
  if (UNLIKELY(address >= walk->readable_end)) {
    if (!is_readable(address)) return false;
    if (address / PAGE == walk->readable_end / PAGE)
      walk->readable_end = round_up(address + 1, PAGE);
  }
  *value = *(const u64 *)address;
  return true;
}

HOT void depend_on(struct unwinder *unwinder, struct walk *walk, u64 address, u64 value) {
  u64 position = (address - walk->first_sp) / 8;
  if (UNLIKELY(position >> POSITION_BITS)) walk->is_repeatable = false;
  unwinder->checks[walk->check_count++] = value << POSITION_BITS | position;
}

static bool leave_signal_frame(struct walk *walk) {
  struct frame saved;
  u64 sp = walk->frame.sp;
  walk->is_repeatable = false;
  if (!load(walk, sp + SIGNAL_PC_AT, &saved.pc) || !load(walk, sp + SIGNAL_SP_AT, &saved.sp) ||
      !load(walk, sp + SIGNAL_BP_AT, &saved.bp))
    return false;
  walk->frame =
      (struct frame){saved.pc + 1, saved.sp, saved.bp, 0}; // as if it were a return address
  walk->readable_end = saved.sp;
  return true;
}

// Moves to the caller's frame. Returns false at the end of the stack.
HOT bool step_out(struct unwinder *unwinder, struct walk *walk, const struct rule *rule) {
  struct frame *frame = &walk->frame;
  u64 sp = frame->sp + (u64)(i64)rule->offset;
  u64 bp_source = rule->bp_depth ? sp - (u64)(i64)rule->bp_depth : 0;
  if (rule->kind != FROM_SP) {
    if (rule->kind >= OUTERMOST) return false;
    if (rule->kind == SIGNAL_FRAME) return leave_signal_frame(walk);
    if (walk->bp_source > 1) depend_on(unwinder, walk, walk->bp_source, frame->bp);
    walk->needs_bp |= !walk->bp_source;
    walk->bp_source = 1;
    sp = frame->bp + (u64)(i64)rule->offset;
    bp_source = rule->bp_depth ? sp - (u64)(i64)rule->bp_depth : 0;
    if (UNLIKELY(rule->kind == STORED_AT_BP)) {
      u64 place = sp;
      if (!load(walk, place, &sp)) return false;
      depend_on(unwinder, walk, place, sp);
      bp_source = frame->bp;
    }
  }
  if (bp_source) {
    if (!load(walk, bp_source, &frame->bp)) return false;
    walk->bp_source = bp_source;
  }
  if (!load(walk, sp - 8, &frame->pc)) return false;
  depend_on(unwinder, walk, sp - 8, frame->pc);
  frame->sp = sp;
  return frame->pc - PAGE < (1UL << ADDRESS_BITS) - PAGE;
}

// Adds a frame that is not an ordinary one. Of several generated frames in a row only the first
// counts, as their addresses mean nothing later and would multiply the contexts.
HOT void add_special_frame(struct unwinder *unwinder, struct walk *walk, enum role role) {
  u32 depth = walk->pc_count;
  u64 pc = walk->frame.pc;
  // A hook of ours may call the allocator itself. That outer call is not part of this one.
  if (role == RECORDER && walk->allocator_path && process.mode == HOOKED) walk->is_in_hook = true;
  if (role >= ALLOCATOR && !walk->is_in_hook &&
      (depth == 1 || (process.mode == HOOKED && depth <= SANITIZER_FRAMES))) {
    for (u32 at = 1; at < depth; at++) pc = mix(pc, unwinder->pcs[at]);
    walk->allocator_path = (u32)(mix(walk->allocator_path, pc) >> 32);
    unwinder->pcs[0] = pc_of_entry_point(role - ALLOCATOR);
    walk->pc_count = 1;
  } else if (role == GENERATED ? !walk->is_in_generated_code
                               : role >= ALLOCATOR && !is_own_code(pc)) {
    unwinder->pcs[walk->pc_count++] = pc;
  }
  walk->is_in_generated_code = role == GENERATED;
}

// The first memo is always there to be tried, so it must stop matching.
static void forget_memos(struct unwinder *unwinder) {
  fill_bytes(unwinder->memo_sets, 0, sizeof unwinder->memo_sets);
  fill_bytes(unwinder->latest_memos, 0, sizeof unwinder->latest_memos);
  unwinder->memos[0] = unwinder->memo_words = 0;
}

HOT const struct memo *memo_at(const struct unwinder *unwinder, u16 position) {
  return (const void *)&unwinder->memos[(size_t)position * MEMO_ALIGNMENT];
}

static void remember(struct unwinder *unwinder, u32 *set, u32 tag, const struct memo *head) {
  u32 words = (u32)round_up(sizeof *head / 8 + head->check_count, MEMO_ALIGNMENT);
  if (unwinder->memo_words + words > MEMO_WORDS) forget_memos(unwinder);
  struct memo *memo = (struct memo *)&unwinder->memos[unwinder->memo_words];
  *memo = *head;
  copy_bytes(memo->checks, unwinder->checks, head->check_count * sizeof(u64));
  for (u32 way = MEMO_WAYS - 1; way; way--) set[way] = set[way - 1];
  set[0] = tag << POSITION_BITS | unwinder->memo_words / MEMO_ALIGNMENT;
  unwinder->memo_words += words;
}

COLD static struct origin walk_stack(struct unwinder *unwinder, const struct frame *caller,
                                     u32 *set, u32 tag) {
  u64 end = readable_end(caller->sp);
  struct walk walk = {*caller, caller->sp, end, .pc_count = 1, .is_repeatable = true};
  unwinder->pcs[0] = pc_of_entry_point(caller->callee);
  u64 limit =
      process.mode == HOOKED ? larger(options.frames, SANITIZER_FRAMES + 1) : options.frames;
  const struct rule *rule = NULL;
  for (u32 steps = 0; steps < MOST_STEPS; steps++) {
    rule = rule_for(&unwinder->rules, walk.frame.pc);
    if (LIKELY(rule->role == ORDINARY)) {
      unwinder->pcs[walk.pc_count++] = rule->pc;
      walk.is_in_generated_code = false;
    } else {
      add_special_frame(unwinder, &walk, rule->role);
    }
    if (walk.pc_count == limit || !step_out(unwinder, &walk, rule)) break;
  }
  u32 count = (u32)smaller(walk.pc_count, options.frames);
  struct origin origin = {number_stack(unwinder->pcs, count, unwinder->scratch),
                          walk.allocator_path};
  // A walk that ran off a fiber's stack may have read memory that is gone the next time.
  bool is_safe = end == known_stack.end || rule->kind == OUTERMOST || walk.pc_count == limit ||
                 (walk.frame.sp < end && walk.readable_end == end);
  if (walk.is_repeatable && is_safe && origin.context)
    remember(unwinder, set, tag,
             &(struct memo){call_of(caller), caller->sp, walk.needs_bp ? caller->bp : 0, origin,
                            walk.check_count});
  return origin;
}

// The words are compared innermost first, so each one is read only if a walk would read it too.
HOT bool is_repeated(const struct memo *memo, const struct frame *caller) {
  if (memo->call != call_of(caller) || memo->sp != caller->sp ||
      (memo->bp && memo->bp != caller->bp))
    return false;
  const u64 *stack = (const u64 *)caller->sp;
  for (u64 number = 0; number < memo->check_count; number++) {
    u64 check = memo->checks[number];
    if (stack[(u16)check] != check >> POSITION_BITS) return false;
  }
  return true;
}

// A hash of the stack pointer and the first frames.
HOT u64 key_of(struct unwinder *unwinder, const struct frame *caller) {
  struct frame frame = *caller;
  struct range readable = {frame.sp, readable_end(frame.sp)};
  u64 key = mix(frame.sp, frame.pc);
  for (u32 step = 0; step < KEY_FRAMES; step++) {
    const struct rule *rule = rule_for(&unwinder->rules, frame.pc);
    if (rule->kind > FROM_BP) break;
    frame.sp = (rule->kind == FROM_SP ? frame.sp : frame.bp) + (u64)(i64)rule->offset;
    u64 bp_source = frame.sp - (u64)(i64)rule->bp_depth;
    if (frame.sp % 8 || !is_in_range(readable, frame.sp - 8) || !is_in_range(readable, bp_source))
      break;
    frame.bp = rule->bp_depth ? *(const u64 *)bp_source : frame.bp;
    frame.pc = *(const u64 *)(frame.sp - 8);
    if (frame.pc - PAGE >= (1UL << ADDRESS_BITS) - PAGE) break;
    key = mix(key, frame.pc);
  }
  return key;
}

COLD static void forget_addresses(struct unwinder *unwinder) {
  unwinder->unload_count = LOAD(unload_count);
  fill_bytes(&unwinder->rules, 0, sizeof unwinder->rules);
  forget_memos(unwinder);
}

COLD static struct origin search_memos(struct unwinder *unwinder, const struct frame *caller,
                                       u16 *latest) {
  u64 key = key_of(unwinder, caller);
  u32 *set = unwinder->memo_sets[key >> (64 - MEMO_SET_BITS)];
  u32 tag = (u16)(key >> 32) | 1;
  for (u32 way = 0; way < MEMO_WAYS; way++) {
    u32 entry = set[way];
    const struct memo *memo = memo_at(unwinder, (u16)entry);
    if (entry >> POSITION_BITS != tag || !is_repeated(memo, caller)) continue;
    if (way) {
      set[way] = set[way - 1];
      set[way - 1] = entry;
    }
    *latest = (u16)entry;
    return memo->origin;
  }
  return walk_stack(unwinder, caller, set, tag);
}

struct origin find_origin(struct unwinder *unwinder, const struct frame *caller) {
  if (UNLIKELY(unwinder->unload_count != LOAD(unload_count))) forget_addresses(unwinder);
  u16 *latest = &unwinder->latest_memos[mix(caller->sp, caller->pc) >> (64 - LATEST_BITS)];
  const struct memo *memo = memo_at(unwinder, *latest);
  return is_repeated(memo, caller) ? memo->origin : search_memos(unwinder, caller, latest);
}
