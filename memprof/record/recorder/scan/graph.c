#include "scan/graph.h"

#include "scan/areas.h"
#include "scan/roots.h"
#include "scan/threads.h"
#include "system/text.h"

#include <fcntl.h>

enum { BUFFER_BYTES = 1 << 18, MOST_STACK_BYTES = 8 << 20 };

static struct list buffer, births;
static struct {
  long descriptor;
  bool has_failed;
  u64 size, part_start;
} file;

static void write_at(const char *bytes, u64 size, u64 offset) {
  for (long written = 0; size && !file.has_failed; size -= (u64)written) {
    written = SYSTEM(pwrite64, file.descriptor, bytes, size, offset);
    file.has_failed = written <= 0;
    bytes += written;
    offset += (u64)written;
  }
}

static void flush(void) {
  write_at(buffer.items, buffer.size, file.size);
  file.size += buffer.size;
  buffer.size = 0;
}

static void *room_for(u64 size) {
  if (buffer.size > BUFFER_BYTES) flush();
  return extend_list(&buffer, size);
}

#define WRITE(type, ...) (*(type *)room_for(sizeof(type)) = (type){__VA_ARGS__})

static void begin_part(void) {
  flush();
  file.part_start = file.size;
  file.size += sizeof(struct graph_part);
}

static void end_part(enum part_kind kind) {
  flush();
  struct graph_part head = {kind, file.size - file.part_start - sizeof head};
  write_at((const char *)&head, sizeof head, file.part_start);
}

static void write_list(enum part_kind kind, const struct list *list) {
  begin_part();
  copy_bytes(room_for(round_up(list->size, sizeof(u64))), list->items, list->size);
  end_part(kind);
}

static u32 distance(u64 bytes) { return (u32)smaller(bytes, UINT32_MAX); }

struct birth {
  u32 context, time;
};

static void note_birth(const struct block *block, void *unused) {
  (void)unused;
  struct indexed_block found;
  if (find_block(block->address, &found))
    ITEMS(births, struct birth)[found.number] = (struct birth){block->context, block->birth};
}

static u64 vtable_of(const struct indexed_block *block, struct range constants) {
  struct span span = span_of_block(block->address, block->size);
  span.end = smaller(span.end, span.start + sizeof(u64));
  struct piece piece = read_piece(&span, 0);
  if (piece.size < sizeof(u64) || !is_in_range(constants, *piece.words)) return 0;
  const struct area *area = area_at(*piece.words);
  return area && (area->kind == FILE_CONSTANTS || area->kind == CODE) ? *piece.words : 0;
}

static void write_blocks(void) {
  struct range constants = {UINT64_MAX, 0};
  FOR_EACH_AREA(area) {
    if (area->kind == FILE_CONSTANTS || area->kind == CODE)
      constants = (struct range){smaller(constants.start, area->range.start), area->range.end};
  }
  extend_list(&births, block_index.block_count * sizeof(struct birth));
  target.for_each_block(note_birth, NULL);
  begin_part();
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    struct birth birth = ITEMS(births, struct birth)[block.number];
    u64 vtable = vtable_of(&block, constants);
    WRITE(struct graph_block, block.address, block.size, vtable, birth.context, birth.time);
  }
  end_part(BLOCKS);
}

static void write_untouched_sizes(u64 (*untouched_size)(u64, u64)) {
  begin_part();
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    WRITE(u64, untouched_size(block.address, block.size));
  }
  end_part(UNTOUCHED_SIZES);
}

// `source` is null for a root.
static void write_pointers_in(struct span span, const struct indexed_block *source) {
  while (span.start < span.end) {
    struct piece piece = read_piece(&span, 0);
    for (u64 at = 0; at < piece.size / sizeof(u64); at++) {
      u64 place = piece.address + at * sizeof(u64);
      u64 address = without_tag(piece.words[at]);
      struct indexed_block to;
      if (!find_block(address, &to) || is_chunk_pointer(place, address, &to)) continue;
      u32 offset = distance(address - to.address);
      if (!source)
        WRITE(struct graph_root_pointer, place, to.number, offset);
      else if (source->number != to.number)
        WRITE(struct graph_pointer, source->number,
              distance((place - source->address) / sizeof(u64)), to.number, offset);
    }
  }
}

static void write_root(struct span root) { write_pointers_in(root, NULL); }

static void write_pointers(void) {
  begin_part();
  FOR_EACH_INDEXED_PAGE(page) for (u32 at = 0; at < page->count; at++) {
    struct indexed_block block = block_of_page(page, at);
    write_pointers_in(span_of_block(block.address, block.size), &block);
  }
  end_part(POINTERS);
  begin_part();
  for_each_root(write_root);
  end_part(ROOT_POINTERS);
}

static void write_stack(const struct thread_stack *stack) {
  static const struct scanned_thread unknown;
  const struct scanned_thread *owner = thread_on(stack->range);
  owner = owner ? owner : &unknown;
  u64 start = owner->sp ? owner->sp / sizeof(u64) * sizeof(u64) : stack->range.end;
  u64 size = smaller(stack->range.end - start, MOST_STACK_BYTES);
  begin_part();
  WRITE(struct graph_stack, stack->range.start, stack->range.end, stack->thread_pointer, owner->pc,
        owner->sp, owner->saved_registers);
  if (!read_target(start, room_for(size), size)) buffer.size -= size;
  end_part(STACK);
}

// The file gets its name only once it is whole.
bool write_graph(const char *path, struct graph_header header, u64 (*untouched_size)(u64, u64)) {
  static struct path draft;
  set_text(&draft, path);
  add_text(&draft, ".draft");
  file.descriptor = open_path(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  if (file.descriptor < 0) return false;
  file.has_failed = false;
  file.size = 0;
  copy_bytes(header.magic, "MPGRAPH", sizeof header.magic);
  header.version = GRAPH_VERSION;
  copy_bytes(room_for(sizeof header), &header, sizeof header);
  write_blocks();
  if (untouched_size) write_untouched_sizes(untouched_size);
  write_pointers();
  write_list(AREAS, &areas);
  write_list(AREA_NAMES, &area_names);
  for (u64 at = 0; at < LENGTH(thread_stacks, struct thread_stack); at++)
    write_stack(&ITEMS(thread_stacks, struct thread_stack)[at]);
  SYSTEM(close, file.descriptor);
  if (!file.has_failed && !SYSTEM(renameat, AT_FDCWD, draft.text, AT_FDCWD, path)) return true;
  SYSTEM(unlinkat, AT_FDCWD, draft.text, 0);
  return false;
}
