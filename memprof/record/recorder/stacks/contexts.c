// An index maps the hash of a stack to its node in the tree. A stack is known by its 64-bit hash
// alone: with a million nodes, the chance that any two collide is 1 in 30 million.
#include "stacks/contexts.h"

#include "file/file.h"
#include "file/memory.h"
#include "file/process.h"

enum { FIRST_INDEX_BITS = 10 };

struct slot {
  u64 hash; // 0: empty
  u32 node, context;
};

// Readers take no lock. A replaced index stays mapped but reads as empty, so they take the lock.
struct index {
  u64 bits;
  struct slot *slots;
};

static struct index indexes[32], *current;
static struct table nodes, contexts;
static u32 lock, node_count;
static u32 next_context = NO_CONTEXT + 1; // a forked child goes on from its parent's

void begin_contexts(void) {
  nodes = contexts = (struct table){0};
  lock = node_count = 0;
  current = NULL;
  process.header->first_context = next_context;
}

u32 context_limit(void) { return LOAD(next_context); }

// The slot that has this hash, or the empty one where it belongs.
HOT struct slot *slot_for(const struct index *index, u64 hash) {
  for (u64 at = hash >> (64 - index->bits);; at = (at + 1) & ((1UL << index->bits) - 1)) {
    u64 found = LOAD(index->slots[at].hash);
    if (found == hash || !found) return &index->slots[at];
  }
}

static bool make_room(u32 new_nodes) {
  struct index *old = current;
  if (old && (node_count + new_nodes) * 4UL <= 3UL << old->bits) return true;
  struct index *index = old ? old + 1 : indexes;
  index->bits = old ? old->bits + 1 : FIRST_INDEX_BITS;
  index->slots = map_memory(sizeof(struct slot) << index->bits, NOT_INHERITED);
  if (!index->slots) return false;
  for (u64 at = 0; old && at < 1UL << old->bits; at++)
    if (old->slots[at].hash) *slot_for(index, old->slots[at].hash) = old->slots[at];
  STORE(current, index);
  if (old) clear_memory(old->slots, sizeof(struct slot) << old->bits);
  return true;
}

// hashes[n] is that of the frames from n outwards.
static u32 add_stack(const u64 *pcs, const u64 *hashes, u32 count) {
  if (!make_room(count)) return NO_CONTEXT;
  u32 missing = 0;
  while (missing < count && !slot_for(current, hashes[missing])->hash) missing++;
  u32 parent = missing < count ? slot_for(current, hashes[missing])->node : 0;
  while (missing--) {
    struct node *node = reserve_record(&nodes, NODES, 0, sizeof *node);
    if (!node) return NO_CONTEXT;
    *node = (struct node){pcs[missing] - 1, parent};
    commit_record(nodes.last, sizeof *node);
    struct slot *slot = slot_for(current, hashes[missing]);
    slot->node = parent = ++node_count;
    STORE(slot->hash, hashes[missing]);
  }
  struct slot *slot = slot_for(current, hashes[0]);
  if (slot->context) return slot->context;
  if (next_context >> CONTEXT_BITS) {
    stop_recording(RAN_OUT_OF_ROOM);
  } else if (append_record(&contexts, CONTEXTS, &slot->node, sizeof slot->node)) {
    STORE(next_context, next_context + 1);
    STORE(slot->context, next_context - 1);
  }
  return slot->context;
}

u32 number_stack(const u64 *pcs, u32 count, u64 *scratch) {
  u64 hash = GOLDEN_RATIO;
  for (u32 frame = count; frame--;) {
    hash = mix(hash, pcs[frame]);
    scratch[frame] = hash | 1;
  }
  const struct index *index = LOAD(current);
  if (index) {
    const struct slot *slot = slot_for(index, hash | 1);
    u32 context = LOAD(slot->context);
    if (context && LOAD(slot->hash) == (hash | 1)) return context;
  }
  if (!take_lock(&lock)) return NO_CONTEXT;
  u32 context = add_stack(pcs, scratch, count);
  unlock(&lock);
  return context;
}
