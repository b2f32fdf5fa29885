#include "blocks/lifetimes.h"

#include "blocks/pools.h"
#include "blocks/sampling.h"
#include "file/file.h"
#include "stacks/contexts.h"

static struct rewritable written;
static struct range scratch; // a program may ask for a dump any number of times

struct gathering {
  u32 first_context, limit, now, cpu;
  u32 count;
  u32 *positions; // for each context, 1 + its position in `rows`
  struct live_lifetimes *rows;
};

void begin_lifetimes(void) {
  written = (struct rewritable){0};
  scratch = (struct range){0};
}

static void gather(const struct block *block, void *data) {
  struct gathering *all = data;
  if (block->context < all->first_context || block->context >= all->limit) return;
  u32 *position = &all->positions[block->context - all->first_context];
  if (!*position) *position = ++all->count;
  struct live_lifetimes *row = &all->rows[*position - 1];
  row->context = block->context;
  add_lifetime(&row->lifetimes, block, weight_of(block), all->now, all->cpu);
}

void write_live_lifetimes(struct block_map *map, u64 now) {
  struct gathering all = {(u32)process.header->first_context,
                          context_limit(),
                          (u32)now,
                          current_cpu() & CPU_MASK,
                          0,
                          NULL,
                          NULL};
  u64 contexts = all.limit - all.first_context;
  u64 size = round_up(1 + contexts * (sizeof *all.rows + sizeof *all.positions), PAGE);
  if (size > scratch.end - scratch.start) {
    u64 start = (u64)map_memory(2 * size, NOT_INHERITED);
    if (!start) return;
    scratch = (struct range){start, start + 2 * size};
  }
  all.rows = (void *)scratch.start;
  all.positions = (u32 *)(all.rows + contexts);
  for_each_block(map, gather, &all);
  if (has_pools) for_each_block(&pool_objects, gather, &all);
  void *room = begin_rewrite(&written, LIVE_LIFETIMES, 0, all.count * sizeof *all.rows);
  if (room) {
    copy_bytes(room, all.rows, all.count * sizeof *all.rows);
    publish_rewrite(&written, all.count * sizeof *all.rows);
    set_flag(HAS_LIVE_LIFETIMES);
  }
  clear_memory(all.rows, size);
}
