#include "blocks/pools.h"

#include "blocks/block_search.h"
#include "blocks/tally_changes.h"
#include "entry/calls.h"
#include "entry/start.h"
#include "stacks/contexts.h"

// A block of the heap that has had objects in it.
struct chunk {
  u64 size;
  u32 context, next_free;
  u64 used, most_used;
  u64 peak_seen, peak_used; // as in a tally
};

bool has_pools;
struct block_map pool_objects;

// One lock covers all that follows, and all changes of `pool_objects`.
static u32 lock;
static struct block_map chunk_numbers; // a block's `birth` is its position in `chunks`
static struct chunk *chunks;
static u32 chunk_count = 1, chunk_capacity, first_free;
static u64 largest_object;
static struct { // the latest answer of `chunk_around`
  struct range range;
  u32 number;
} recent;

void begin_pools(void) {
  lock = 0;
  if (!has_pools) return;
  begin_block_map(&pool_objects);
  begin_block_map(&chunk_numbers);
}

// Returns 0 if there is no room.
static u32 add_chunk(struct block block) {
  if (!first_free && chunk_count >= chunk_capacity) {
    u32 capacity = (u32)larger(4UL * chunk_capacity, PAGE / 8);
    struct chunk *grown = map_memory(capacity * sizeof *chunks, INHERITED);
    if (!grown) return 0;
    copy_bytes(grown, chunks, chunk_capacity * sizeof *chunks);
    if (chunks) clear_memory(chunks, chunk_capacity * sizeof *chunks);
    chunks = grown;
    chunk_capacity = capacity;
  }
  block.birth = first_free ? first_free : chunk_count++;
  first_free = chunks[block.birth].next_free;
  chunks[block.birth] = (struct chunk){.size = block.size, .context = block.context};
  struct block replaced;
  return insert_block(&chunk_numbers, &block, &replaced) ? block.birth : 0;
}

// The chunk of this process that an object lies in, or null.
static struct chunk *chunk_around(const struct block *object) {
  if (!is_in_range(recent.range, object->address)) {
    struct block block;
    struct block known;
    if (!block_at_or_before(&heap_blocks, object->address, object->address, &block) ||
        object->address - block.address >= block.size ||
        block.context < process.header->first_context)
      return NULL;
    bool is_known = block_at_or_before(&chunk_numbers, block.address, 0, &known);
    recent.number = is_known ? known.birth : add_chunk(block);
    recent.range = (struct range){block.address, block.address + block.size};
  }
  struct chunk *chunk = recent.number ? &chunks[recent.number] : NULL;
  bool is_own = chunk && chunk->context >= process.header->first_context;
  return is_own && object->size <= recent.range.end - object->address ? chunk : NULL;
}

// Moves bytes from a chunk's context to an object, or back if `size` is negative.
static void take_from_chunk(struct lane *lane, struct chunk *chunk, i64 size) {
  struct tally *tally = tally_of(lane, chunk->context);
  if (!tally) return;
  u64 peak_size = change_heap_size(lane, -size);
  prepare_change(lane, tally, peak_size);
  if (chunk->peak_seen != peak_size) chunk->peak_used = chunk->used;
  chunk->peak_seen = peak_size;
  chunk->used += (u64)size;
  tally->live_size -= size;
  // Of all the bytes ever allocated, the chunk keeps those that objects have never filled.
  tally->total_size -= larger(chunk->used, chunk->most_used) - chunk->most_used;
  chunk->most_used = larger(chunk->used, chunk->most_used);
}

static i64 size_at_peak(u32 context, u64 peak_size) {
  i64 size = 0;
  for (u32 number = 0; number < MOST_LANES && LOAD(lanes[number]); number++) {
    const struct tally *tally = existing_tally(lanes[number], context);
    if (tally) size += tally->peak_seen == peak_size ? tally->peak_size : tally->live_size;
  }
  return size;
}

// The heap peaks when a chunk is allocated, which is before it has any objects. So while the heap
// stays near that peak, the objects that fill the chunk count as live at the peak.
static void fill_at_peak(struct lane *lane, struct chunk *chunk, struct tally *object, u64 size) {
  u64 peak_size = chunk->peak_seen;
  struct tally *tally = existing_tally(lane, chunk->context);
  if (!tally || chunk->used < chunk->peak_used + size || object->peak_seen != peak_size ||
      heap_size_bound(lane) < peak_size - peak_size / 16 ||
      size_at_peak(chunk->context, peak_size) < (i64)size)
    return;
  chunk->peak_used += size;
  tally->peak_size -= (i64)size;
  object->peak_size += (i64)size;
  object->peak_count++;
}

// Objects have no padding, so they may share the counter of a line. An object that ends takes only
// its share of such a counter away, and a new one leaves it alone.
static void clear_own_accesses(const struct block *object, bool has_ended) {
  if (counts_cells || shadow.cell_mask) {
    clear_accesses(object, 0);
    return;
  }
  u64 end = object->address + object->size;
  u64 inner_start = smaller(round_up(object->address, LINE), end);
  u64 inner_end = larger(end / LINE * LINE, inner_start);
  if (inner_start < inner_end) clear_shadow(inner_start, inner_end - inner_start);
  if (!has_ended) return;
  u64 *first = line_counter(object->address);
  u64 *last = line_counter(end - 1);
  *first -= *first * (inner_start - object->address) / LINE;
  *last -= *last * (end - inner_end) / LINE;
}

void clear_object_accesses(const struct block *object, void *unused) {
  (void)unused;
  clear_own_accesses(object, true);
}

static void end_object(struct lane *lane, u64 address) {
  struct block object;
  if (!remove_block(&pool_objects, address, &object)) return;
  struct tally *tally = tally_for_end(lane, &object);
  if (!tally) return;
  if (counts_accesses) {
    tally_accesses(lane, tally, &object);
    clear_own_accesses(&object, true); // or its chunk would count them again
  }
  count(lane, tally, &object, NULL, NULL);
  struct chunk *chunk = chunk_around(&object);
  if (chunk) take_from_chunk(lane, chunk, -(i64)smaller(object.size, chunk->used));
}

// Ends the objects that overlap the range.
static void end_objects(struct lane *lane, struct range range) {
  struct block object;
  for (u64 last = range.end - 1;
       block_at_or_before(&pool_objects, last, last - range.start + largest_object, &object) &&
       object.address + object.size > range.start;
       last = larger(object.address, range.start))
    end_object(lane, object.address);
}

// A pool that is reset as a whole need not report each object's end: a new object ends the old
// ones that it overlaps.
static void add_object(struct lane *lane, const struct frame *caller, u64 address, u64 size) {
  u32 context = find_origin(&lane->unwinder, caller).context;
  struct block object = {address, size, context, (u32)lane->now, current_cpu() & CPU_MASK};
  struct block replaced;
  struct tally *tally = context == NO_CONTEXT ? NULL : tally_of(lane, context);
  end_objects(lane, (struct range){address, address + size});
  if (!tally || !insert_block(&pool_objects, &object, &replaced)) return;
  largest_object = larger(largest_object, size);
  if (counts_accesses) clear_own_accesses(&object, false);
  struct chunk *chunk = chunk_around(&object);
  if (chunk) take_from_chunk(lane, chunk, (i64)size);
  count(lane, NULL, NULL, tally, &object);
  if (chunk) fill_at_peak(lane, chunk, tally, size);
}

// The lock comes before the lane, because a thread in a lane may wait for all other lanes.
static struct lane *enter_pools(void) {
  static PER_THREAD bool is_entering;
  if (thread.has_lane || is_entering) return NULL; // a signal handler has interrupted the recorder
  is_entering = true;
  bool is_locked = take_lock(&lock);
  struct lane *lane = is_locked ? enter_lane() : NULL;
  if (lane) advance_clock(lane);
  if (is_locked && !lane) unlock(&lock);
  is_entering = false;
  return lane;
}

static void leave_pools(struct lane *lane) {
  unlock(&lock);
  leave_lane(lane);
}

void end_chunk(u64 address) {
  struct block known;
  struct lane *lane = block_at_or_before(&chunk_numbers, address, 0, &known) ? enter_pools() : NULL;
  if (!lane) return;
  end_objects(lane, (struct range){address, address + known.size});
  remove_block(&chunk_numbers, address, &known);
  chunks[known.birth].next_free = first_free;
  first_free = known.birth;
  recent.range = (struct range){0};
  leave_pools(lane);
}

void end_pool_objects(struct range range) {
  struct lane *lane = range.start < range.end ? enter_pools() : NULL;
  if (!lane) return;
  end_objects(lane, range);
  leave_pools(lane);
}

// With sampling, most chunks are not in the map, so they stay charged with all their bytes.
static void report(struct frame caller, void *old, void *object, size_t size) {
  enum mode mode = current_mode();
  if (mode == PASSING || options.sample_size || thread.is_busy) return;
  set_busy(true);
  struct lane *lane = enter_pools();
  if (lane) {
    STORE(has_pools, true);
    if (old) end_object(lane, (u64)old);
    if (object && !(((u64)object | size) >> ADDRESS_BITS))
      add_object(lane, &caller, (u64)object, larger(size, 1));
    leave_pools(lane);
  }
  set_busy(false);
}

EXPORTED void heaptrack_malloc(void *object, size_t size) {
  report(CALLER_OF(BY_POOL), NULL, object, size);
}

// A null `object` means that the call failed, unless it asked for no bytes.
EXPORTED void heaptrack_realloc(void *old, size_t size, void *object) {
  if (object || !size) report(CALLER_OF(BY_POOL), old, object, size);
}

EXPORTED void heaptrack_free(void *object) { report(CALLER_OF(BY_POOL), object, NULL, 0); }
