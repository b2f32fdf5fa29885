#include "scan/roots.h"

#include "scan/areas.h"
#include "scan/threads.h"

enum {
  ARENA_ALIGNMENT = 64 << 20, // of the heaps of glibc's threads
  SMALLEST_STACK = 4 * PAGE,
  LARGEST_SANITIZER_CLASS = 1 << 15,
  SHADOW_BITS = 42, // a mapping of this size or more is one of access counters
  SANITIZERS_SHADOW_BITS = 36,
  SANITIZER_GAP_BITS = 28,
};

struct list thread_stacks;

static struct list excluded, added, programs_own; // ranges

void exclude_from_roots(struct range range) {
  if (range.start < range.end) PUSH(excluded, struct range, range.start, range.end);
}

static void add_root(struct range range) {
  u64 start = round_up(range.start, sizeof(u64));
  if (start < range.end) PUSH(added, struct range, start, range.end);
}

// A sanitizer also maps memory on the program's behalf.
void note_mapping(const struct region *region, void *unused) {
  (void)unused;
  if (region->mapper == BY_PROGRAM) PUSH(programs_own, struct range, region->start, region->end);
  if (region->mapper == BY_ALLOCATOR && !target.has_sanitizer)
    exclude_from_roots((struct range){region->start, region->end});
}

// The program's break is the allocator's, but for what the program has taken with sbrk.
static void add_programs_break(struct range whole) {
  for (u64 at = 0; at < LENGTH(programs_own, struct range); at++) {
    struct range own = ITEMS(programs_own, struct range)[at];
    add_root((struct range){larger(own.start, whole.start), smaller(own.end, whole.end)});
  }
}

static bool read_if_used(u64 address, void *buffer, u64 size) {
  return skip_unused_pages((struct range){address, address + size}) == address &&
         read_target(address, buffer, size);
}

static void exclude_arenas(const struct area *area) {
  struct {
    u64 arena, previous, size, writable_size;
  } head;
  u64 start = round_up(area->range.start, ARENA_ALIGNMENT);
  for (; start < area->range.end; start += ARENA_ALIGNMENT)
    if (read_if_used(start, &head, sizeof head) && head.arena > ARENA_ALIGNMENT &&
        head.arena % ARENA_ALIGNMENT - sizeof head < CACHE_LINE &&
        !(head.previous % ARENA_ALIGNMENT) && head.size && head.size <= head.writable_size &&
        head.writable_size <= ARENA_ALIGNMENT && !((head.size | head.writable_size) % PAGE))
      exclude_from_roots((struct range){start, start + head.writable_size});
}

static void add_live_stack(struct range stack, u64 thread_pointer) {
  const struct scanned_thread *owner = thread_on(stack);
  if (owner) exclude_from_roots((struct range){stack.start, owner->live_from});
  PUSH(thread_stacks, struct thread_stack, stack, thread_pointer);
}

// `control` is a copy of glibc's struct pthread, which lies at `address`, at the top of its stack.
static void sort_out_stack(const u64 *control, u64 words, u64 address, const struct area *area) {
  struct range stack = {0, 0};
  u32 own_addresses = 0;
  for (u64 at = 0; at + 1 < words; at++) {
    own_addresses += control[at] == address;
    if (control[at] < address && control[at] + control[at + 1] == area->range.end)
      stack = (struct range){larger(control[at], area->range.start), area->range.end};
  }
  if (!stack.end) return;
  int id = *(const int *)((const char *)control + THREAD_ID_AT);
  if (id > 0 || thread_on(stack)) {
    add_live_stack(stack, address);
    return;
  }
  // glibc keeps the stack of a thread that has ended, with its table of thread-local blocks. Its
  // argument and result still count if it can be joined, or if another thread may be starting it.
  bool is_detached = own_addresses > 2;
  bool is_over = (id < 0 || is_detached) && LENGTH(scanned_threads, struct scanned_thread) == 1;
  exclude_from_roots(stack);
  add_root((struct range){address, is_over ? address + 2 * sizeof(u64) : stack.end});
}

// A thread's control block starts with its own address, the table, and its own address again.
static void look_for_stack(const struct area *area) {
  static u64 top[PAGE / sizeof(u64)];
  u64 start = area->range.end - PAGE;
  if (area->range.end - area->range.start < SMALLEST_STACK || !read_if_used(start, top, PAGE))
    return;
  for (u64 at = 0; at * sizeof(u64) + THREAD_ID_AT < PAGE; at += CACHE_LINE / sizeof(u64)) {
    u64 address = start + at * sizeof(u64);
    if (top[at] == address && top[at + 2] == address)
      sort_out_stack(top + at, COUNT_OF(top) - at, address, area);
  }
}

static bool is_shadow_memory(const struct area *area) {
  u64 size = area->range.end - area->range.start;
  return size >> (target.has_sanitizer ? SANITIZERS_SHADOW_BITS : SHADOW_BITS);
}

static bool is_vast_and_empty(const struct area *area) {
  return area && area->kind == ANONYMOUS && !area->is_written &&
         (area->range.end - area->range.start) >> SANITIZER_GAP_BITS;
}

// A sanitizer's classes of sizes lie far apart in one reservation, and this one may be empty now.
static bool is_sanitizer_class(const struct area *area) {
  u64 start = area->range.start;
  u64 first_block = block_index.extent.start;
  return target.has_sanitizer &&
         !((larger(start, first_block) - smaller(start, first_block)) >> SHADOW_BITS) &&
         is_vast_and_empty(area_at(start - 1)) && is_vast_and_empty(area_at(area->range.end));
}

static void sort_out(const struct area *area) {
  bool is_runtimes =
      area->kind == ANONYMOUS && (is_shadow_memory(area) || is_sanitizer_class(area));
  if (area->kind == PROGRAM_BREAK) add_programs_break(area->range);
  if (area->kind == PROGRAM_BREAK || is_runtimes) {
    exclude_from_roots(area->range);
  } else if (area->kind == MAIN_STACK) {
    add_live_stack(area->range, 0);
  } else if (area->kind == ANONYMOUS && area->is_written) {
    exclude_arenas(area);
    look_for_stack(area);
  }
}

static void exclude_pages_of_blocks(void) {
  struct range run = {0, 0};
  FOR_EACH_INDEXED_PAGE(page) {
    struct indexed_block last = block_of_page(page, page->count - 1);
    bool is_small = last.size < LARGEST_SANITIZER_CLASS;
    if (page->address > run.end) {
      // A sanitizer has a mapping for each class of small sizes.
      const struct area *area = target.has_sanitizer && is_small ? area_at(page->address) : NULL;
      if (area) exclude_from_roots(area->range);
      exclude_from_roots(run);
      run.start = page->address;
    }
    run.end = round_up(last.address + last.size, PAGE);
  }
  exclude_from_roots(run);
}

// Shell's sort, by start.
static void sort_ranges(struct range *ranges, u64 count) {
  for (u64 gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11)
    for (u64 next = gap; next < count; next++) {
      struct range moved = ranges[next];
      u64 at = next;
      for (; at >= gap && ranges[at - gap].start > moved.start; at -= gap)
        ranges[at] = ranges[at - gap];
      ranges[at] = moved;
    }
}

void find_roots(void) {
  read_areas();
  for_each_list(exclude_from_roots); // later ones are in no area
  build_index();
  FOR_EACH_AREA(area) sort_out(area);
  exclude_pages_of_blocks();
  sort_ranges(ITEMS(excluded, struct range), LENGTH(excluded, struct range));
  u64 words = (u64)root_words.items;
  add_root((struct range){words, words + root_words.size});
}

void for_each_root(void (*visit)(struct span root)) {
  const struct range *cut = ITEMS(excluded, struct range);
  const struct range *cuts_end = cut + LENGTH(excluded, struct range);
  u64 next = 0; // all below it is visited or excluded
  FOR_EACH_AREA(area) {
    if (!area->is_written || area->kind == OTHER) continue;
    next = larger(next, area->range.start);
    for (; cut < cuts_end && cut->start < area->range.end; cut++) {
      if (next < cut->start) visit((struct span){next, cut->start, true});
      next = larger(next, round_up(cut->end, sizeof(u64)));
    }
    if (next < area->range.end) visit((struct span){next, area->range.end, true});
  }
  for (u64 at = 0; at < LENGTH(added, struct range); at++) {
    struct range root = ITEMS(added, struct range)[at];
    visit((struct span){root.start, root.end, true});
  }
}
