#include "accesses/used_pages.h"

#include "system/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { FEWEST_WORTH_ASKING = 16 * PAGE };

static bool is_swapping(void) {
  struct sysinfo memory = {0};
  return SYSTEM(sysinfo, &memory) < 0 || memory.freeswap != memory.totalswap;
}

// Slower than mincore, but it also knows the pages that are in swap.
static bool read_page_map(u64 start, u64 pages, u8 *is_used) {
  enum { PRESENT_OR_SWAPPED_SHIFT = 62 };
  u64 entries[PAGES_PER_LOOK] = {0};
  long file = SYSTEM(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  long size = (long)(pages * sizeof *entries);
  if (file < 0) return false;
  bool is_read = SYSTEM(pread64, file, entries, size, start / PAGE * sizeof *entries) == size;
  SYSTEM(close, file);
  for (u64 page = 0; page < pages; page++)
    is_used[page] = entries[page] >> PRESENT_OR_SWAPPED_SHIFT != 0;
  return is_read;
}

static void look(struct used_pages *walk) {
  u64 start = walk->next / PAGE * PAGE;
  u64 pages = (walk->end - start + PAGE - 1) / PAGE;
  if (pages > PAGES_PER_LOOK) pages = PAGES_PER_LOOK;
  walk->looked_from = start;
  walk->looked_to = start + pages * PAGE;
  if (pages * PAGE >= FEWEST_WORTH_ASKING && !os.is_sandboxed) {
    if (walk->is_swapping < 0) walk->is_swapping = is_swapping();
    if (walk->is_swapping ? read_page_map(start, pages, walk->is_used)
                          : !SYSTEM(mincore, start, pages * PAGE, walk->is_used))
      return;
  }
  memset(walk->is_used, true, pages);
}

void start_used_pages(struct used_pages *walk, struct range range) {
  walk->next = range.start;
  walk->end = range.end;
  walk->is_swapping = -1;
  walk->looked_from = walk->looked_to = 0;
}

bool next_used_page(struct used_pages *walk, struct range *part) {
  while (walk->next < walk->end) {
    if (walk->next >= walk->looked_to) look(walk);
    const u8 *next = walk->is_used + (walk->next - walk->looked_from) / PAGE;
    const u8 *used = memchr(next, true, (walk->looked_to - walk->next + PAGE - 1) / PAGE);
    if (!used) {
      walk->next = walk->looked_to;
      continue;
    }
    u64 page = walk->looked_from + (u64)(used - walk->is_used) * PAGE;
    *part = (struct range){larger(page, walk->next), smaller(page + PAGE, walk->end)};
    walk->next = page + PAGE;
    return true;
  }
  return false;
}

void clear_range(u64 start, u64 end) {
  u64 first = round_up(start, PAGE);
  u64 last = end / PAGE * PAGE;
  if (end - start >= FEWEST_WORTH_ASKING && !SYSTEM(madvise, first, last - first, MADV_DONTNEED)) {
    memset((void *)last, 0, end - last);
    end = first;
  }
  memset((void *)start, 0, end - start);
}
