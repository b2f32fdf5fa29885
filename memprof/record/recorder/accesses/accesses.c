#include "accesses/accesses.h"

#include "accesses/histogram_tables.h"
#include "accesses/used_pages.h"
#include "blocks/lifetimes.h"
#include "blocks/pools.h"
#include "blocks/sampling.h"
#include "blocks/tallies.h"
#include "stacks/contexts.h"

bool counts_accesses, counts_cells;

// A tally's `accesses` points to one of these.
struct context_accesses {
  struct access_sums *sums;
  struct histogram histogram;
};

// The sums of a context's live blocks, and the histogram of all its blocks.
struct gathered {
  struct access_sums sums;
  struct histogram histogram;
};

static u64 counting_flags;
static struct table tables[MOST_LANES];
static struct live {
  struct rewritable table;
  struct arena arena;
  struct gathered **groups; // of 1 << TALLY_GROUP_BITS contexts each. They are used again
  u32 now;
  u64 readable_page;
  bool is_whole;
} live;

static bool has_histograms(void) { return counts_cells || shadow.cell_mask; }

void set_counting_flags(u64 flags) {
  counting_flags = flags;
  set_flag((enum flag)flags);
  struct counters counters = {(u64)process.header, shadow.start, address_of_chunks()};
  if (flags & COUNTS_ACCESSES && process.header)
    append_record(&(struct table){0}, COUNTERS, &counters, sizeof counters);
}

void begin_accesses(void) {
  set_counting_flags(counting_flags);
  if (!counts_accesses) return;
  fill_bytes(tables, 0, sizeof tables);
  live = (struct live){0};
  begin_histogram_tables();
}

void clear_accesses(const struct block *block, u64 copied) {
  clear_shadow(block->address, block->size);
  if (counts_cells) clear_cells(block, copied);
}

static u64 add_cell_counters(struct histogram *histogram, const struct block *block, u64 weight) {
  const u8 *counters = cell_counter(block->address);
  struct used_pages walk;
  struct range part;
  u64 sum = 0;
  start_used_pages(&walk, counters_of(block->address, block->size));
  while (next_used_page(&walk, &part)) {
    for (const u8 *counter = (u8 *)part.start; (u64)counter < part.end; counter++) {
      if (*counter) histogram->counts[counter - counters] += weight * *counter;
      sum += *counter;
    }
  }
  return sum;
}

static struct block_use add_to_histogram(struct histogram *histogram, const struct block *block,
                                         struct arena *arena, u64 *readable_page) {
  if (!lengthen_histogram(histogram, (block->size + CELL - 1) / CELL, arena))
    return (struct block_use){0, 0};
  if (counts_cells) return add_cells(histogram, block, weight_of(block), readable_page);
  return (struct block_use){add_cell_counters(histogram, block, weight_of(block)), 0};
}

HOT void add_figure(struct figure *figure, u64 value, u64 weight, bool is_first) {
  figure->total += weight * value;
  figure->least = is_first ? value : smaller(figure->least, value);
  figure->most = larger(figure->most, value);
}

// The densities are those of LLVM's MIB.
HOT void add_block(struct access_sums *sums, const struct block *block, struct block_use use,
                   u32 now) {
  u64 weight = weight_of(block);
  u64 density = use.accesses * 100 / block->size;
  u64 lifetime = lifetime_of(block, now);
  bool is_first = !sums->count;
  add_figure(&sums->accesses, use.accesses, weight, is_first);
  add_figure(&sums->density, density, weight, is_first);
  add_figure(&sums->lifetime_density, lifetime > 1 ? density * 1000 / lifetime : density * 1000,
             weight, is_first);
  sums->spare_size += weight * use.spare;
  sums->count += weight;
}

COLD static struct context_accesses *new_accesses(struct lane *lane, struct tally *tally) {
  struct table *table = &tables[lane->number];
  struct context_accesses *accesses =
      take_from_arena(&lane->arena, sizeof *accesses, NOT_INHERITED);
  if (!accesses) return NULL;
  accesses->sums = reserve_record(table, ACCESSES, lane->number, sizeof *accesses->sums);
  if (!accesses->sums) return NULL;
  accesses->sums->context = tally->context;
  commit_record(table->last, sizeof *accesses->sums);
  tally->accesses = (u64)accesses;
  return accesses;
}

void tally_accesses(struct lane *lane, struct tally *tally, const struct block *block) {
  struct context_accesses *accesses = (void *)tally->accesses;
  if (UNLIKELY(!accesses)) accesses = new_accesses(lane, tally);
  if (UNLIKELY(!accesses)) return;
  struct block_use use = has_histograms()
                             ? add_to_histogram(&accesses->histogram, block, &lane->arena, NULL)
                             : (struct block_use){sum_shadow(block->address, block->size), 0};
  add_block(accesses->sums, block, use, (u32)lane->now);
}

static struct gathered *gathered_for(u32 context) {
  enum { GROUP = 1 << TALLY_GROUP_BITS };
  struct gathered **group = &live.groups[context / GROUP];
  if (!*group) *group = take_from_arena(&live.arena, GROUP * sizeof **group, NOT_INHERITED);
  live.is_whole &= *group != NULL;
  return *group ? *group + context % GROUP : NULL;
}

// Starts a context's figures anew, from the histograms of its freed blocks.
static void gather_freed(u32 context) {
  struct gathered *gathered = gathered_for(context);
  if (!gathered) return;
  gathered->sums = (struct access_sums){.context = context};
  clear_histogram(&gathered->histogram);
  for (u32 number = 0; has_histograms() && number < MOST_LANES && lanes[number]; number++) {
    const struct tally *tally = existing_tally(lanes[number], context);
    const struct context_accesses *freed = tally ? (void *)tally->accesses : NULL;
    if (freed && lengthen_histogram(&gathered->histogram, freed->histogram.length, &live.arena))
      add_histogram(&gathered->histogram, &freed->histogram);
  }
}

static void gather_live(const struct block *block, void *contexts) {
  if (!is_in_range(*(struct range *)contexts, block->context)) return;
  struct gathered *gathered = gathered_for(block->context);
  struct block_use use =
      has_histograms()
          ? add_to_histogram(&gathered->histogram, block, &live.arena, &live.readable_page)
          : (struct block_use){sum_shadow(block->address, block->size), 0};
  add_block(&gathered->sums, block, use, live.now);
}

static bool write_live_sums(struct range contexts) {
  u64 count = 0;
  for (u32 context = (u32)contexts.start; context < contexts.end; context++)
    count += gathered_for(context)->sums.count > 0;
  struct access_sums *row = begin_rewrite(&live.table, LIVE_ACCESSES, 0, count * sizeof *row);
  if (!row) return false;
  for (u32 context = (u32)contexts.start; context < contexts.end; context++)
    if (gathered_for(context)->sums.count) *row++ = gathered_for(context)->sums;
  publish_rewrite(&live.table, count * sizeof *row);
  return true;
}

static const struct histogram *histogram_of(u32 context) {
  return &gathered_for(context)->histogram;
}

bool write_live_accesses(struct block_map *map, u64 now) {
  struct range contexts = {process.header->first_context, context_limit()};
  if (!live.groups)
    live.groups = (struct gathered **)map_memory(
        sizeof(void *) << (CONTEXT_BITS - TALLY_GROUP_BITS), NOT_INHERITED);
  live.is_whole = live.groups;
  live.now = (u32)now;
  live.readable_page = 0;
  for (u32 context = (u32)contexts.start; live.is_whole && context < contexts.end; context++)
    gather_freed(context);
  if (!live.is_whole) return false;
  if (has_pools) for_each_block(&pool_objects, gather_live, &contexts);
  bool may_go_on = process.header->ending_kind == RUNNING || process.header->ending_kind == EXEC;
  if (has_pools && !may_go_on) for_each_block(&pool_objects, clear_object_accesses, NULL);
  for_each_block(map, gather_live, &contexts);
  return !LOAD(process.has_stopped) && write_live_sums(contexts) &&
         (!has_histograms() || write_histograms(contexts, histogram_of));
}

u64 untouched_bytes(u64 address, u64 size) {
  u64 unit = has_histograms() ? CELL : LINE;
  u64 untouched = 0;
  for (u64 at = address, end = 0; at < address + size; at = end) {
    end = smaller(address + size, round_up(at + 1, unit));
    if (!sum_shadow(at, 1) && !(counts_cells && is_cell_used(at))) untouched += end - at;
  }
  return untouched;
}
