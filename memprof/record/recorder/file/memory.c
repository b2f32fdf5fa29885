#include "file/memory.h"

#include "file/file.h"
#include "file/process.h"

#include <sys/mman.h>

enum {
  MOST_MAPPINGS = 1 << 13,
  FIRST_CHUNK = 1 << 16,
  HUGE_CHUNK = 1 << 22,
  LARGEST_CHUNK = 1 << 24
};

static struct range mappings[MOST_MAPPINGS];
static u8 heritages[MOST_MAPPINGS];
static size_t mapping_count;
static struct table listed;
static u32 lock;

static void list_mapping(struct range range, enum heritage heritage) {
  mappings[mapping_count] = range;
  heritages[mapping_count] = (u8)heritage;
  STORE(mapping_count, mapping_count + 1);
  append_record(&listed, OWN_MEMORY, &range, sizeof range);
}

void begin_memory(void) {
  size_t parents_count = mapping_count;
  listed = (struct table){0};
  lock = 0;
  mapping_count = 0;
  for (size_t number = 0; number < parents_count; number++)
    if (heritages[number] == INHERITED) list_mapping(mappings[number], INHERITED);
}

void *try_map_memory(u64 size, enum heritage heritage) {
  if (!take_lock(&lock)) return NULL;
  size = round_up(size, PAGE);
  long address = mapping_count == MOST_MAPPINGS
                     ? -1
                     : SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (address >= 0) {
    SYSTEM(madvise, address, size, MADV_NOHUGEPAGE); // the tables are sparse
    if (heritage == NOT_INHERITED) SYSTEM(madvise, address, size, MADV_DONTFORK);
    list_mapping((struct range){(u64)address, (u64)address + size}, heritage);
  }
  unlock(&lock);
  return address < 0 ? NULL : (void *)address;
}

void list_own_memory(struct range range) {
  if (!take_lock(&lock)) return;
  if (mapping_count < MOST_MAPPINGS) list_mapping(range, INHERITED);
  unlock(&lock);
}

void exclude_from_core(void *start, u64 size) { SYSTEM(madvise, start, size, MADV_DONTDUMP); }

void *map_memory(u64 size, enum heritage heritage) {
  void *start = try_map_memory(size, heritage);
  if (!start) stop_recording(RAN_OUT_OF_ROOM);
  return start;
}

void clear_memory(void *start, u64 size) {
  if (SYSTEM(madvise, start, size, MADV_DONTNEED)) fill_bytes(start, 0, size); // after mlockall
}

const struct range *own_mappings(size_t *count) {
  *count = LOAD(mapping_count);
  return mappings;
}

void *take_from_arena(struct arena *arena, u64 size, enum heritage heritage) {
  size = round_up(size, sizeof(u64));
  if (size > (u64)(arena->end - arena->next)) {
    u64 usual = larger(FIRST_CHUNK, smaller(2 * arena->last_size, LARGEST_CHUNK));
    u64 chunk_size = round_up(larger(usual, size + CACHE_LINE), PAGE);
    char *chunk = map_memory(chunk_size, heritage);
    if (!chunk) return NULL;
    if (chunk_size >= HUGE_CHUNK) SYSTEM(madvise, chunk, chunk_size, MADV_HUGEPAGE); // it fills up
    // The last line stays free, as find_key reads past the end of its array.
    *arena = (struct arena){chunk, chunk + chunk_size - CACHE_LINE, chunk_size};
  }
  arena->next += size;
  return arena->next - size;
}
