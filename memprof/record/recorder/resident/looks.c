#include "resident/looks.h"

#include "blocks/block_search.h"
#include "blocks/blocks.h"
#include "blocks/pools.h"
#include "file/file.h"
#include "resident/mappings.h"
#include "resident/survey.h"
#include "stacks/contexts.h"
#include "system/images.h"
#include "system/symbols.h"
#include "system/text.h"

#include <fcntl.h>

// Memory that is resident only during a look.
struct buffer {
  void *start;
  u64 size;
};

struct workspace {
  struct block blocks[PAGE]; // of one page
  struct survey survey;
};

static struct buffer workspace, regions, contexts;
static struct table looks;
static struct rewritable largest, latest;
static struct range library;

void begin_looks(void) {
  workspace = regions = contexts = (struct buffer){0};
  looks = (struct table){0};
  largest = latest = (struct rewritable){0};
  if (!generation) library = module_around(own_module()->l_ld);
  library = (struct range){library.start / PAGE * PAGE, round_up(library.end, PAGE)};
  struct look_sources sources = {(u64)&mappings, (u64)&pool_objects, (u64)&process.is_scanning,
                                 library.start, library.end};
  append_record(&(struct table){0}, LOOK_SOURCES, &sources, sizeof sources);
}

// A look that finds no room is left out, and the recording goes on.
static bool make_room(struct buffer *buffer, u64 size) {
  if (size <= buffer->size) return true;
  size = round_up(larger(size, 2 * buffer->size), PAGE);
  void *start = try_map_memory(size, NOT_INHERITED);
  if (start) *buffer = (struct buffer){start, size};
  return start != NULL;
}

static bool list_regions(struct survey_request *request) {
  size_t own_count = 0;
  own_mappings(&own_count);
  u64 spare = own_count + 16; // for those that come meanwhile
  u64 count = LOAD(mappings.count);
  if (!make_room(&regions, (2 * count + spare) * sizeof(struct region))) return false;
  struct region *all = request->regions = regions.start;
  u64 capacity = regions.size / sizeof *all - spare;
  count = copy_regions(all, capacity);
  if (count > capacity) return false;

  const struct range *own = own_mappings(&own_count);
  request->unsorted_count = smaller(own_count + 1, spare);
  request->region_count = count + request->unsorted_count;
  for (u64 at = 0; at < request->unsorted_count; at++) {
    struct range range = at ? own[at - 1] : library;
    all[count + at] = (struct region){range.start, range.end, BY_RECORDER, 0};
  }
  return true;
}

// The main thread may have exited, and /proc/self then shows no memory.
static long open_proc(const char *path) { return SYSTEM(openat, AT_FDCWD, path, O_CLOEXEC); }

// The kernel's high-water mark of the RSS, or 0.
static u64 highest_rss(char *text, u64 size) {
  long file = open_proc("/proc/thread-self/status");
  if (file < 0) return 0;
  long length = SYSTEM(read, file, text, size - 1);
  SYSTEM(close, file);
  text[length > 0 ? length : 0] = '\0';
  while (*text && !after_prefix(text, "VmHWM:")) text++;
  u64 kib = 0;
  for (; *text && *text != '\n'; text++)
    if (*text >= '0' && *text <= '9') kib = kib * 10 + (u64)(*text - '0');
  return kib * 1024;
}

static void survey_map(struct workspace *space, struct block_map *map,
                       void (*take)(struct survey *, const struct block *, u64)) {
  u64 address = 0;
  for (u32 count = 0; (count = blocks_of_next_page(map, &address, space->blocks));)
    take(&space->survey, space->blocks, count);
}

static void publish(struct survey *survey, struct rewritable *table, enum kept_look owner) {
  u64 size = write_survey(survey, NULL);
  void *room = begin_rewrite(table, LOOK_DETAILS, owner, size);
  if (room) publish_rewrite(table, write_survey(survey, room));
}

static void survey_process(const struct survey_request *request, enum look_kind kind) {
  struct workspace *space = workspace.start;
  struct survey *survey = &space->survey;
  u64 highest = highest_rss(survey->reader.text, SMAPS_BUFFER);
  u64 time = milliseconds();
  begin_survey(survey, request);
  survey_map(space, &heap_blocks, survey_blocks);
  end_survey(survey);
  if (has_pools) survey_map(space, &pool_objects, survey_pool_objects);

  struct look_details *result = &survey->result;
  result->look.time = time;
  result->highest = highest;
  result->is_final = kind == FINAL_LOOK;
  if (!result->look.parts[OWN]) return; // smaps could not be read
  append_record(&looks, LOOKS, &result->look, sizeof result->look);
  publish(survey, kind == PEAK_LOOK ? &largest : &latest, kind == PEAK_LOOK ? LARGEST : LATEST);
}

void look_at_pages(enum look_kind kind, const struct block *leaving) {
  struct survey_request request = {.own_inode = file_inode(),
                                   .sample_size = options.sample_size,
                                   .first_context = process.header->first_context};
  request.context_count = context_limit() - request.first_context;
  if (!make_room(&workspace, sizeof(struct workspace)) ||
      !make_room(&contexts, 1 + request.context_count * sizeof *request.contexts) ||
      !list_regions(&request))
    return;
  request.contexts = contexts.start;
  request.smaps = open_proc("/proc/thread-self/smaps");
  if (request.smaps < 0) return;
  request.pagemap = open_proc("/proc/thread-self/pagemap");

  struct block unused;
  bool is_back = leaving && leaving->size && insert_block(&heap_blocks, leaving, &unused);
  survey_process(&request, kind);
  if (is_back) remove_block(&heap_blocks, leaving->address, &unused);

  SYSTEM(close, request.smaps);
  if (request.pagemap >= 0) SYSTEM(close, request.pagemap);
  clear_memory(contexts.start, contexts.size);
}
