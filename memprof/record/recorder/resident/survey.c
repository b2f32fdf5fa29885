// Each area's bytes first go to the parts that its mappers and its neighbours suggest. The pages
// that blocks lie on are then moved to `heap` and `pinned`. So the parts always add up to the RSS.
#include "resident/survey.h"

#include "system/text.h"

enum {
  LARGEST_GUARD = 1 << 20,
  ARENA_ALIGNMENT = 1 << 26, // of the heaps that glibc maps for threads
};

u64 survey_size(void) { return sizeof(struct survey); }

// Null if the context is not this process's own.
HOT struct resident_context *figures_of(const struct survey *survey, u32 context) {
  u64 position = context - survey->request.first_context;
  return position < survey->request.context_count ? &survey->request.contexts[position] : NULL;
}

static bool is_file(const struct area *area) { return area->inode || area->name[0] == '/'; }

static bool is_of_module(const struct survey *survey, const struct area *area) {
  return is_file(area) && !area->is_shared && area->inode == survey->code_inode;
}

// The part of memory that was mapped without a call that the recorder could see.
static enum part guess_part(const struct survey *survey, u64 start) {
  const struct area *area = &survey->area;
  const struct area *previous = &survey->previous;
  if (is_file(area)) return is_of_module(survey, area) ? STATIC : FILES;
  if (is_same_text(area->name, "[stack]")) return STACKS;
  if (is_same_text(area->name, "[heap]") || start % ARENA_ALIGNMENT == 0) return FREE_PAGES;
  if (start != area->start || previous->end != start) return OTHER;
  if (previous->is_writable && is_of_module(survey, previous)) return STATIC; // its .bss
  return !previous->is_accessible && start - previous->start <= LARGEST_GUARD ? STACKS : OTHER;
}

// The stretch of the current area that an address lies in.
static struct stretch stretch_at(const struct survey *survey, u64 address) {
  static const enum part PART_OF[] = {OTHER, MAPPED, FREE_PAGES, OWN};
  const struct region *regions = survey->request.regions;
  u64 at = first_region_from(regions, survey->request.region_count, address);
  struct region below = at < survey->request.region_count ? regions[at] : (struct region){0};
  u64 end = smaller(at ? regions[at - 1].start : UINT64_MAX, survey->area.end);
  if (address < below.end)
    return (struct stretch){smaller(below.end, end), PART_OF[below.mapper % 4], below.context};
  return (struct stretch){end, guess_part(survey, larger(below.end, survey->area.start)), 0};
}

HOT void add_to_part(struct survey *survey, enum part part, i64 size) {
  survey->result.look.parts[part] += (u64)size;
  survey->result.shared[part] += (i64)((double)size * survey->shared_share);
}

static void add_to_stretch(struct survey *survey, struct stretch stretch, i64 size) {
  struct resident_context *figures = figures_of(survey, stretch.context);
  add_to_part(survey, stretch.part, size);
  if (stretch.part == MAPPED && figures) figures->mapped += size;
}

static u64 anonymous_bytes(struct survey *survey, u64 start, u64 end, u64 most) {
  u64 size = 0;
  for (u64 page = start; page < end && size < most; page += PAGE)
    size += state_of_page(&survey->reader, &survey->area, page) == ANONYMOUS ? PAGE : 0;
  return size;
}

// The longest stretch gets what the others leave, so a huge reserve is never walked.
static void divide_anonymous_bytes(struct survey *survey) {
  const struct area *area = &survey->area;
  struct range longest = {0};
  for (u64 start = area->start, end = 0; start < area->end; start = end) {
    end = stretch_at(survey, start).end;
    if (end - start > longest.end - longest.start) longest = (struct range){start, end};
  }
  u64 left = area->anonymous;
  for (u64 start = area->start; start < area->end && left;) {
    struct stretch stretch = stretch_at(survey, start);
    u64 size = start == longest.start ? 0 : anonymous_bytes(survey, start, stretch.end, left);
    add_to_stretch(survey, stretch, (i64)size);
    left -= size;
    start = stretch.end;
  }
  add_to_stretch(survey, stretch_at(survey, longest.start), (i64)left);
}

// Lists which pages of a file are resident, so that other processes' can be told from them.
static void list_file_pages(struct survey *survey, u64 size) {
  const struct area *area = &survey->area;
  struct look_details *result = &survey->result;
  u64 name_size = text_length(area->name) + 1;
  if (result->names_size + name_size > MOST_NAME_BYTES) return;
  struct file_run *run = NULL;
  for (u64 page = area->start; page < area->end && size; page += PAGE) {
    if (state_of_page(&survey->reader, area, page) != OF_FILE) continue;
    u64 number = (area->offset + page - area->start) / PAGE;
    if (!run || run->end_page != number) {
      if (result->run_count == MOST_FILE_RUNS) break;
      run = &survey->runs[result->run_count++];
      *run = (struct file_run){area->device, area->inode, number, number, result->names_size};
    }
    run->end_page++;
    size -= PAGE;
  }
  if (!run) return;
  copy_bytes(&survey->names[result->names_size], area->name, name_size);
  result->names_size += name_size;
}

static void add_file_bytes(struct survey *survey, u64 size) {
  const struct area *area = &survey->area;
  enum part part = area->is_writable && is_of_module(survey, area) ? STATIC : FILES;
  if (stretch_at(survey, area->start).part == OWN ||
      (area->is_shared && area->inode == survey->request.own_inode))
    part = OWN;
  survey->result.look.parts[part] += size;
  if (part == FILES) list_file_pages(survey, size);
}

// After the last area, `area.end` is UINT64_MAX and it has no bytes.
static void enter_next_area(struct survey *survey) {
  struct area *area = &survey->area;
  survey->previous = *area;
  survey->stretch.end = 0;
  do { // an area can be listed again if it changes meanwhile
    if (!next_area(&survey->reader, area)) *area = (struct area){.start = -PAGE, .end = UINT64_MAX};
  } while (area->start < survey->previous.end && area->end != UINT64_MAX);
  if (area->is_code && is_file(area)) survey->code_inode = area->inode;
  survey->unclaimed = area->anonymous = smaller(area->anonymous, area->resident);
  if (area->resident > area->anonymous) add_file_bytes(survey, area->resident - area->anonymous);
  if (!area->anonymous) return;
  u64 shared = area->shared_dirty + (is_file(area) ? 0 : area->shared_clean);
  survey->shared_share = (double)smaller(shared, area->anonymous) / (double)area->anonymous;
  divide_anonymous_bytes(survey);
}

// Moves a page with `live` bytes of blocks to `heap` and `pinned`. False if it is not resident.
static bool claim_page(struct survey *survey, u64 page, u64 live) {
  while (survey->area.end <= page) enter_next_area(survey);
  if (page < survey->area.start || !survey->unclaimed ||
      state_of_page(&survey->reader, &survey->area, page) != ANONYMOUS)
    return false;
  if (page >= survey->stretch.end) survey->stretch = stretch_at(survey, page);
  if (survey->result.look.parts[survey->stretch.part] < PAGE) return false;
  survey->unclaimed -= PAGE;
  add_to_stretch(survey, survey->stretch, -PAGE);
  add_to_part(survey, HEAP, (i64)live);
  add_to_part(survey, PINNED, PAGE - (i64)live);
  return true;
}

HOT void charge_pinned(struct survey *survey, u32 context, u64 size) {
  struct resident_context *figures = figures_of(survey, context);
  if (figures) figures->pinned += (i64)size;
}

// Takes the pages below `limit` of the block that reaches beyond its first page.
static void follow_block(struct survey *survey, u64 limit) {
  struct block *block = &survey->reaching;
  while (block->size && block->address < limit) {
    u64 live = smaller(block->size, PAGE);
    if (claim_page(survey, block->address, live))
      charge_pinned(survey, block->context, PAGE - live);
    // The rest of an area in which nothing more is resident is skipped in one step.
    u64 step = survey->unclaimed ? PAGE : smaller(survey->area.end, limit) - block->address;
    block->address += step;
    block->size -= smaller(step, block->size);
  }
}

// The unused bytes of a page are charged to its blocks in equal shares.
static void survey_page(struct survey *survey, u64 page, const struct block *blocks, u64 count) {
  follow_block(survey, page);
  struct block earlier = survey->reaching;
  u64 live = smaller(earlier.size, PAGE);
  u64 unsampled = 0;
  survey->reaching.size = 0;
  for (const struct block *block = blocks; block < blocks + count; block++) {
    u64 here = smaller(block->size, page + PAGE - block->address);
    if (here < block->size)
      survey->reaching = (struct block){page + PAGE, block->size - here, block->context, 0, 0};
    live += here;
    unsampled += larger(survey->request.sample_size, block->size) - block->size;
  }
  live = smaller(live, PAGE);
  if (!claim_page(survey, page, live)) return;
  survey->unsampled += unsampled;
  u64 sharers = larger(count + (earlier.size > 0), 1);
  u64 share = (PAGE - live) / sharers;
  u64 remainder = (PAGE - live) % sharers;
  if (earlier.size) charge_pinned(survey, earlier.context, share);
  for (u64 at = 0; at < count; at++)
    charge_pinned(survey, blocks[at].context, share + (at < remainder));
}

void begin_survey(struct survey *survey, const struct survey_request *request) {
  fill_bytes(survey, 0, offsetof(struct survey, reader));
  survey->request = *request;
  struct region *regions = request->regions;
  for (u64 at = request->region_count - request->unsorted_count; at < request->region_count; at++)
    for (u64 to = at; to && regions[to - 1].start < regions[to].start; to--) {
      struct region lower = regions[to - 1];
      regions[to - 1] = regions[to];
      regions[to] = lower;
    }
  start_reading(&survey->reader, request->smaps, request->pagemap);
}

void survey_blocks(struct survey *survey, const struct block *blocks, u64 count) {
  for (u64 first = 0, end = 0; first < count; first = end) {
    u64 page = blocks[first].address / PAGE * PAGE;
    while (end < count && blocks[end].address - page < PAGE) end++;
    survey_page(survey, page, &blocks[first], end - first);
  }
}

// Returns how much of `size` the part had.
static u64 move_to_heap(struct survey *survey, enum part part, u64 size) {
  u64 *parts = survey->result.look.parts;
  i64 *shared = survey->result.shared;
  size = smaller(size, parts[part]);
  i64 shared_size = size ? (i64)((double)shared[part] * (double)size / (double)parts[part]) : 0;
  parts[part] -= size;
  parts[HEAP] += size;
  shared[part] -= shared_size;
  shared[HEAP] += shared_size;
  return size;
}

void end_survey(struct survey *survey) {
  follow_block(survey, 1UL << ADDRESS_BITS);
  while (survey->area.end != UINT64_MAX) enter_next_area(survey);
  move_to_heap(survey, PINNED,
               survey->unsampled - move_to_heap(survey, FREE_PAGES, survey->unsampled));
}

// An object in a block of the heap has been counted with that block.
void survey_pool_objects(struct survey *survey, const struct block *objects, u64 count) {
  const struct region *regions = survey->request.regions;
  for (const struct block *object = objects; object < objects + count; object++) {
    u64 at = first_region_from(regions, survey->request.region_count, object->address);
    if (at == survey->request.region_count || object->address >= regions[at].end ||
        regions[at].mapper != BY_PROGRAM)
      continue;
    struct resident_context *figures = figures_of(survey, regions[at].context);
    if (!figures || figures->mapped <= 0) continue;
    figures->mapped -=
        (i64)move_to_heap(survey, MAPPED, smaller(object->size, (u64)figures->mapped));
  }
}

u64 write_survey(struct survey *survey, void *room) {
  struct look_details *result = &survey->result;
  struct resident_context *written = room ? (void *)((char *)room + sizeof *result) : NULL;
  result->context_count = 0;
  for (u64 at = 0; at < survey->request.context_count; at++) {
    struct resident_context figures = survey->request.contexts[at];
    if (!figures.mapped && !figures.pinned) continue;
    figures.context = survey->request.first_context + at;
    if (written) written[result->context_count] = figures;
    result->context_count++;
  }
  u64 runs_at = sizeof *result + result->context_count * sizeof *written;
  u64 names_at = runs_at + result->run_count * sizeof *survey->runs;
  if (room) {
    copy_bytes(room, result, sizeof *result);
    copy_bytes((char *)room + runs_at, survey->runs, names_at - runs_at);
    copy_bytes((char *)room + names_at, survey->names, result->names_size);
  }
  return names_at + result->names_size;
}
