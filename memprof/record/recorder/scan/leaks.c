#include "scan/leaks.h"

#include "scan/roots.h"
#include "system/text.h"

enum mark {
  REACHED = 1,
  SEEN = 2,        // while the lost blocks are looked for
  LOST = 4,        // no other leaked block reaches it, except those of its own cycle
  CHARGED = 8,     // counted as dragged along by a lost block
  POINTED_TO = 16, // by another leaked block
};

struct list found_leaks;

static struct list marks, leak_positions;
static struct list pending_spans;
static struct list pending_blocks; // small ones, each as its address and 16 bits of size
static struct {
  enum mark mark; // that it gives
  u64 step;       // between the words that are tried
  struct range wanted;
  u32 origin; // the block that it started from
  u64 size;   // of the blocks that it has marked
} flood;
// Pointers that wait to be followed. One by one, each would wait for several cache misses in turn.
enum { BATCH = 64, MOST_PREFETCHED = 512 };
static struct {
  u64 sources[BATCH], addresses[BATCH];
  u32 count;
} batch;
static u32 reached_count;
static size_t (*block_room)(void *);

static u8 *mark_of(const struct indexed_block *block) { return &ITEMS(marks, u8)[block->number]; }

static void push_block(const struct indexed_block *block) {
  u64 size = flood.step == 1 && block_room ? block_room((void *)block->address) : 0;
  struct span span = span_of_block(block->address, larger(size, block->size));
  if (span.is_sparse)
    PUSH(pending_spans, struct span, span.start, span.end, true);
  else if (span.end - span.start >= sizeof(u64))
    PUSH(pending_blocks, u64, span.start << 16 | (span.end - span.start));
}

static struct piece take_pending_piece(void) {
  if (pending_blocks.size) {
    pending_blocks.size -= sizeof(u64);
    u64 packed = ITEMS(pending_blocks, u64)[LENGTH(pending_blocks, u64)];
    return read_piece(&(struct span){packed >> 16, (packed >> 16) + (u16)packed, false}, 0);
  }
  struct span *span = ITEMS(pending_spans, struct span) + LENGTH(pending_spans, struct span) - 1;
  struct piece piece = read_piece(span, sizeof(u64) - flood.step);
  if (span->start == span->end) pending_spans.size -= sizeof *span;
  return piece;
}

HOT void follow(u64 source, u64 address) {
  struct indexed_block block;
  if (!is_in_range(flood.wanted, address) || !search_index(address, &block)) return;
  u8 *mark = mark_of(&block);
  if (flood.mark == POINTED_TO) {
    if (block.number != flood.origin) *mark |= POINTED_TO;
    return;
  }
  if (flood.mark == SEEN && block.number != flood.origin) *mark &= (u8)~LOST;
  if (*mark & (REACHED | LOST | flood.mark) || is_chunk_pointer(source, address, &block)) return;
  *mark |= (u8)flood.mark;
  reached_count += flood.mark == REACHED;
  flood.size += block.size;
  push_block(&block);
  for (u64 at = 0; target.shares_memory && at < smaller(block.size, MOST_PREFETCHED);
       at += CACHE_LINE)
    __builtin_prefetch((const void *)(block.address + at));
}

static void follow_batch(void) {
  prefetch_searches(batch.addresses, batch.count, ITEMS(marks, u8));
  for (u32 at = 0; at < batch.count; at++) follow(batch.sources[at], batch.addresses[at]);
  batch.count = 0;
}

HOT void follow_soon(u64 source, u64 address) {
  if (!is_in_range(flood.wanted, address)) return;
  batch.sources[batch.count] = source;
  batch.addresses[batch.count] = address;
  if (++batch.count == BATCH) follow_batch();
}

// Depth first and a page at a time, so that a large table does not fill the list.
static void follow_pending(void) {
  typedef u64 __attribute__((aligned(1), may_alias)) unaligned;
  while (pending_blocks.size || pending_spans.size || batch.count) {
    if (!pending_blocks.size && batch.count) {
      follow_batch();
      continue;
    }
    struct piece piece = take_pending_piece();
    if (flood.step == sizeof(u64)) {
      for (u64 at = 0; at < piece.size / sizeof(u64); at++)
        follow_soon(piece.address + at * sizeof(u64), without_tag(piece.words[at]));
    } else {
      struct range wanted = flood.wanted;
      for (u64 at = 0; at + sizeof(u64) <= piece.size; at++) {
        u64 word = *(const unaligned *)((const char *)piece.words + at);
        if (UNLIKELY(is_in_range(wanted, word))) follow(piece.address + at, word);
      }
    }
  }
}

static void follow_root(struct span root) {
  PUSH(pending_spans, struct span, root.start, root.end, root.is_sparse);
  follow_pending();
}

// A forked child does not judge its parent's blocks: the threads that held them are gone.
static void keep_if_inherited(const struct block *block, void *unused) {
  (void)unused;
  if (block->context >= target.first_context) return;
  follow(0, block->address);
  follow_pending();
}

// The kernel keeps a word for each descriptor that epoll watches, and that is often a pointer.
static void follow_epoll_data(const char *line) {
  const char *value = NULL;
  if (!after_prefix(line, "tfd:")) return;
  while (*line && !(value = after_prefix(line, "data:"))) line++;
  if (value) follow(0, without_tag(take_number(&value, 16)));
}

static void follow_descriptor(u64 number) {
  for_each_line(open_in_proc("fdinfo", number, NULL), follow_epoll_data);
}

// Looks again, more slowly, for the pointers that few programs have: in packed structs, in the
// spare bytes of blocks, and in the kernel.
static void follow_rare_pointers(void) {
  struct range unreached = {UINT64_MAX, 0};
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    if (!*mark_of(&block))
      unreached =
          (struct range){smaller(unreached.start, block.address), block.address + block.size};
  }
  flood.wanted = unreached;
  flood.step = 1;
  for_each_number(open_in_proc(NULL, 0, "fdinfo"), follow_descriptor);
  for_each_root(follow_root);
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    if (*mark_of(&block)) push_block(&block);
    follow_pending();
  }
  flood.step = sizeof(u64);
}

// Returns the bytes of the blocks that got the mark.
static u64 flood_from(const struct indexed_block *block, enum mark mark) {
  flood.mark = mark;
  flood.origin = block->number;
  flood.size = 0;
  push_block(block);
  follow_pending();
  return flood.size;
}

static void mark_pointed_to(void) {
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    if (!(*mark_of(&block) & REACHED)) flood_from(&block, POINTED_TO);
  }
}

// Each block without these marks counts as lost, until the flood from a later one reaches it.
static void mark_lost_blocks(u8 passed_over) {
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    if (*mark_of(&block) & passed_over) continue;
    *mark_of(&block) = SEEN | LOST;
    flood_from(&block, SEEN);
  }
}

static void count_leak(const struct block *block, void *unused) {
  (void)unused;
  struct indexed_block found;
  if (!find_block(block->address, &found) || *mark_of(&found) & REACHED) return;
  u64 number = block->context - target.first_context;
  if (number >= LENGTH(leak_positions, u32))
    extend_list(&leak_positions, (number + 1) * sizeof(u32) - leak_positions.size);
  u32 *position = &ITEMS(leak_positions, u32)[number];
  if (!*position) {
    PUSH(found_leaks, struct leak, .context = block->context);
    *position = (u32)LENGTH(found_leaks, struct leak);
  }
  struct leak *leak = &ITEMS(found_leaks, struct leak)[*position - 1];
  leak->leaked_count++;
  leak->leaked_size += block->size;
  if (!(*mark_of(&found) & LOST)) return;
  leak->lost_size += block->size;
  leak->dragged_size += flood_from(&found, CHARGED);
}

void find_leaks(size_t (*usable_size)(void *)) {
  extend_list(&marks, block_index.block_count);
  block_room = usable_size;
  reached_count = batch.count = 0;
  flood.mark = REACHED;
  flood.step = sizeof(u64);
  flood.wanted = block_index.extent;
  for_each_root(follow_root);
  if (target.first_context > 1) target.for_each_block(keep_if_inherited, NULL);
  if (reached_count < block_index.block_count) follow_rare_pointers();
  if (reached_count == block_index.block_count) return;
  mark_pointed_to();
  mark_lost_blocks(REACHED | POINTED_TO);
  mark_lost_blocks(REACHED | SEEN); // one of each cycle
  target.for_each_block(count_leak, NULL);
}
