// The program that takes the graph of a running process from outside, for `memprof run --holders`.
// Its argument is the file to write. Its input is a request, as in schemas/heap_graph.py.
#include "scan/graph.h"
#include "scan/roots.h"
#include "scan/threads.h"
#include "system/system.h"

struct request {
  u64 pid, has_sanitizer, main_thread_pointer;
  struct range c_library;
  u64 region_count, block_count;
};

static struct list blocks;

static void read_input(void *buffer, u64 size) {
  for (long count = 0; size; size -= (u64)count) {
    count = SYSTEM(read, 0, buffer, size);
    if (count <= 0) abandon_scan();
    buffer = (char *)buffer + count;
  }
}

static void read_regions(u64 count) {
  for (struct region region = {0}; count--; note_mapping(&region, NULL)) {
    read_input(&region, sizeof region);
    if (region.mapper == BY_RECORDER) exclude_from_roots((struct range){region.start, region.end});
  }
}

static void visit_blocks(block_visitor *visit, void *data) {
  for (u64 at = 0; at < LENGTH(blocks, struct graph_block); at++) {
    struct graph_block each = ITEMS(blocks, struct graph_block)[at];
    visit(&(struct block){.address = each.address,
                          .size = each.size,
                          .context = each.context,
                          .birth = each.birth},
          data);
  }
}

int main(int count, char **words) {
  struct request request = {0};
  if (count != 2) return 2;
  read_input(&request, sizeof request);
  target = (struct target){.pid = request.pid,
                           .has_sanitizer = request.has_sanitizer,
                           .c_library = request.c_library,
                           .for_each_block = visit_blocks};
  read_regions(request.region_count);
  u64 size = request.block_count * sizeof(struct graph_block);
  read_input(extend_list(&blocks, size), size);
  open_target();
  observe_threads();
  find_roots();
  struct graph_header header = {.main_thread_pointer = request.main_thread_pointer};
  return !write_graph(words[1], header, NULL);
}
