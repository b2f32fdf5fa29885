#include "scan/target.h"

#include "system/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

enum { WINDOW_PAGES = 512, PRESENT_BIT = 63, SWAPPED_BIT = 62 };

struct target target;

static long memory_file, page_map, given_up_descriptors;
static struct {
  struct range pages;
  u64 entries[WINDOW_PAGES];
} window;

// The scan has a copy of the program's descriptors, so it may close one to make room.
long open_path(const char *path, int flags) {
  long file = SYSTEM(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
  if (file != -EMFILE) return file;
  SYSTEM(close, given_up_descriptors++);
  return SYSTEM(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

long open_in_proc(const char *directory, u64 number, const char *name) {
  static struct path path;
  bool is_own = target.shares_memory && !after_prefix(directory ? directory : name, "task");
  set_text(&path, is_own ? "/proc/self" : "/proc/");
  if (!is_own) add_number(&path, target.pid);
  if (directory) {
    add_text(&path, "/");
    add_text(&path, directory);
    add_text(&path, "/");
    add_number(&path, number);
  }
  if (name) {
    add_text(&path, "/");
    add_text(&path, name);
  }
  return open_path(path.text, O_RDONLY);
}

void open_target(void) {
  static const int faults[] = {SIGSEGV, SIGBUS};
  for (size_t at = 0; target.shares_memory && at < COUNT_OF(faults); at++)
    if (!survive_faults_in_copies(faults[at])) abandon_scan();
  window.pages = (struct range){0, 0};
  given_up_descriptors = 0;
  memory_file = open_in_proc(NULL, 0, "mem");
  page_map = open_in_proc(NULL, 0, "pagemap");
  if (!target.shares_memory && (memory_file < 0 || page_map < 0)) abandon_scan();
}

bool for_each_line(long file, void (*visit)(const char *line)) {
  char text[4 * PAGE];
  char line[LONGEST_PATH];
  size_t length = 0;
  long size = file;
  while (size >= 0 && (size = SYSTEM(read, file, text, sizeof text)) > 0)
    for (long at = 0; at < size; at++) {
      char letter = text[at]; // NOLINT(clang-analyzer-core.uninitialized.Assign): read wrote it
      if (letter != '\n' && length < sizeof line - 1) line[length++] = letter;
      if (letter != '\n') continue;
      line[length] = '\0';
      visit(line);
      length = 0;
    }
  if (file >= 0) SYSTEM(close, file);
  return !size;
}

bool for_each_number(long directory, void (*visit)(u64 number)) {
  enum { LENGTH_AT = 16, NAME_AT = 19 }; // in a struct linux_dirent64
  char entries[PAGE] __attribute__((aligned(8))) = {0};
  long size = directory;
  while (size >= 0 && (size = SYSTEM(getdents64, directory, entries, sizeof entries)) > 0)
    for (long at = 0; at < size; at += *(const u16 *)(entries + at + LENGTH_AT)) {
      const char *name = entries + at + NAME_AT;
      if (*name != '.') visit(take_number(&name, 10));
    }
  if (directory >= 0) SYSTEM(close, directory);
  return !size;
}

u64 take_number(const char **text, u32 base) {
  const char *at = *text;
  while (*at == ' ') at++;
  if (after_prefix(at, "0x")) at += 2;
  u64 number = 0;
  for (;; at++) {
    u32 digit = (u32)(*at >= 'a' ? *at - 'a' + 10 : *at - '0');
    if (digit >= base || (*at > '9' && *at < 'a')) break;
    number = number * base + digit;
  }
  *text = at;
  return number;
}

// The kernel's file also reads the pages that the program has protected.
bool read_target(u64 address, void *buffer, u64 size) {
  if (target.shares_memory && copy_unless_fault(buffer, address, size)) return true;
  target.is_incomplete |= memory_file < 0;
  return SYSTEM(pread64, memory_file, buffer, size, address) == (long)size;
}

// A process that has changed its user may not open its own page map.
static void read_window(u64 first, u64 count) {
  window.pages = (struct range){first, first + count};
  long size = (long)(count * sizeof(u64));
  if (SYSTEM(pread64, page_map, window.entries, size, first * sizeof(u64)) == size) return;
  u8 resident[WINDOW_PAGES] = {0};
  bool is_known = target.shares_memory && !target.has_swapped &&
                  !SYSTEM(mincore, first * PAGE, count * PAGE, resident);
  for (u64 at = 0; at < count; at++)
    window.entries[at] = (u64)(!is_known || resident[at] & 1) << PRESENT_BIT;
}

u64 skip_unused_pages(struct range range) {
  u64 end = round_up(range.end, PAGE) / PAGE;
  for (u64 page = range.start / PAGE; page < end; page++) {
    if (!is_in_range(window.pages, page)) read_window(page, smaller(end - page, WINDOW_PAGES));
    if (window.entries[page - window.pages.start] >> SWAPPED_BIT)
      return larger(range.start, page * PAGE);
  }
  return range.end;
}

// From outside each read is a system call, so the rest of the page is kept for the next blocks.
static bool read_through_cache(u64 address, void *buffer, u64 size) {
  static char page[PAGE];
  static u64 cached;
  u64 start = address / PAGE * PAGE;
  if (target.shares_memory || address + size > start + PAGE)
    return read_target(address, buffer, size);
  if (cached != start) cached = read_target(start, page, PAGE) ? start : 0;
  if (cached) copy_bytes(buffer, page + (address - start), size);
  return cached;
}

struct piece read_piece(struct span *span, u64 overlap) {
  static u64 words[2UL * PAGE / sizeof(u64)];
  u64 start = span->start;
  u64 end = span->end;
  if (span->is_sparse) {
    u64 used = skip_unused_pages((struct range){smaller(start + overlap, end), end});
    if (used > start + overlap) start = used;
    end = smaller(end, round_up(used + 1, PAGE));
  }
  span->start = end == span->end ? end : larger(end - overlap, start + 1);
  bool is_read = start < end && read_through_cache(start, words, end - start);
  return (struct piece){start, is_read ? end - start : 0, words};
}
