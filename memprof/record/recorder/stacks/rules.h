// A cache of what the unwinder needs to know about each return address.
#pragma once
#include "file/records.h"
#include "stacks/call_frames.h"
#include "stacks/modules.h"
#include "system/symbols.h"

enum role {
  ORDINARY,
  GENERATED, // in no module, as a JIT's code is
  RECORDER,  // one of our wrappers, which no stack shows
  // Plus an `enum entry_point`: operator new of the C++ library, or an entry point of a
  // sanitizer's allocator.
  ALLOCATOR,
};

struct rule {
  u64 pc; // plus its module's alias
  i32 offset;
  int16_t bp_depth;
  u8 kind, role; // a step_kind and a role
};

enum { RULE_SET_BITS = 13 };
struct rules {
  struct rule sets[1 << RULE_SET_BITS][2];
};

void start_rules(void);
bool is_own_code(u64 pc);
bool is_cxx_library(const loaded_module *module);
void note_allocator_function(const void *function, enum entry_point entry);
const struct rule *learn_rule(struct rule *set, u64 pc);

HOT const struct rule *rule_for(struct rules *rules, u64 pc) {
  struct rule *set = rules->sets[(pc ^ pc >> RULE_SET_BITS) % COUNT_OF(rules->sets)];
  if (LIKELY(!((set[0].pc ^ pc) << (64 - ALIAS_SHIFT)))) return &set[0];
  if (!((set[1].pc ^ pc) << (64 - ALIAS_SHIFT))) return &set[1];
  return learn_rule(set, pc);
}
