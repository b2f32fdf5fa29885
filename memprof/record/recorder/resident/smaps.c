#include "resident/smaps.h"

#include "system/system.h"
#include "system/text.h"

// Bits of an entry of pagemap.
static const u64 PRESENT = 1UL << 63, FILE_PAGE = 1UL << 61, EXCLUSIVE = 1UL << 56;

void start_reading(struct proc_reader *reader, long smaps, long pagemap) {
  reader->smaps = smaps;
  reader->pagemap = pagemap;
  reader->next = reader->filled = reader->window_start = reader->window_end = 0;
}

// Returns null at the end of the file.
static const char *next_line(struct proc_reader *reader) {
  char *text = reader->text;
  for (u64 at = reader->next;; at++) {
    if (at == reader->filled) {
      at -= reader->next;
      copy_bytes(text, text + reader->next, at);
      long size = SYSTEM(read, reader->smaps, text + at, SMAPS_BUFFER - at);
      reader->next = 0;
      reader->filled = size > 0 ? at + (u64)size : 0;
      if (size <= 0) return NULL;
    }
    if (text[at] == '\n') {
      const char *line = text + reader->next;
      text[at] = '\0';
      reader->next = at + 1;
      return line;
    }
  }
}

// Reads a number after any spaces, and steps over the character that ends it.
static u64 take_number(const char **text, u64 base) {
  const char *at = *text;
  u64 number = 0;
  while (*at == ' ') at++;
  for (; (*at >= '0' && *at <= '9') || (base == 16 && *at >= 'a' && *at <= 'f'); at++)
    number = number * base + (u64)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
  *text = at + (*at != '\0');
  return number;
}

// "START-END rwxp OFFSET MAJOR:MINOR INODE NAME"
static bool read_heading(const char *line, struct area *area) {
  fill_bytes(area, 0, offsetof(struct area, name));
  area->start = take_number(&line, 16);
  area->end = take_number(&line, 16);
  if (text_length(line) < sizeof "rwxp") return false;
  area->is_writable = line[1] == 'w';
  area->is_code = line[2] == 'x';
  area->is_accessible = line[0] == 'r' || area->is_writable || area->is_code;
  area->is_shared = line[3] == 's';
  line += sizeof "rwxp";
  area->offset = take_number(&line, 16);
  area->device = take_number(&line, 16) << 32;
  area->device |= take_number(&line, 16);
  area->inode = take_number(&line, 10);
  while (*line == ' ') line++;
  u64 length = text_length(line);
  u64 kept = smaller(length, LONGEST_NAME);
  copy_bytes(area->name, line + length - kept, kept + 1);
  return true;
}

static void read_size(const char *line, const char *key, u64 *size) {
  const char *value = after_prefix(line, key);
  if (value) *size = take_number(&value, 10) * 1024;
}

bool next_area(struct proc_reader *reader, struct area *area) {
  const char *line = next_line(reader);
  if (!line || !read_heading(line, area)) return false;
  reader->window_end = 0;
  while ((line = next_line(reader)) && !after_prefix(line, "VmFlags:")) {
    read_size(line, "Rss:", &area->resident);
    read_size(line, "Anonymous:", &area->anonymous);
    read_size(line, "Shared_Clean:", &area->shared_clean);
    read_size(line, "Shared_Dirty:", &area->shared_dirty);
  }
  return line != NULL;
}

// A process that has changed its user cannot open its own pagemap. mincore tells almost as much
// of anonymous memory. Of a file it tells what is in the page cache.
static void ask_mincore(struct proc_reader *reader, const struct area *area, u64 pages) {
  u8 *flags = (u8 *)reader->window;
  u64 entry = PRESENT | EXCLUSIVE | (area->anonymous ? 0 : FILE_PAGE);
  if (SYSTEM(mincore, reader->window_start, pages * PAGE, flags)) return;
  while (pages--) reader->window[pages] = flags[pages] & 1 ? entry : 0;
}

static void move_window(struct proc_reader *reader, const struct area *area, u64 address) {
  u64 pages = smaller((area->end - address) / PAGE, WINDOW_PAGES);
  u64 size = pages * sizeof(u64);
  reader->window_start = address;
  reader->window_end = address + pages * PAGE;
  fill_bytes(reader->window, 0, size);
  if (reader->pagemap < 0)
    ask_mincore(reader, area, pages);
  else
    SYSTEM(pread64, reader->pagemap, reader->window, size, address / PAGE * sizeof(u64));
}

enum page_state state_of_page(struct proc_reader *reader, const struct area *area, u64 address) {
  if (area->anonymous == area->end - area->start) return ANONYMOUS;
  if (address < reader->window_start || address >= reader->window_end)
    move_window(reader, area, address);
  u64 entry = reader->window[(address - reader->window_start) / PAGE];
  if (!(entry & PRESENT)) return ABSENT;
  if (entry & FILE_PAGE) return OF_FILE;
  // A page that was only read is the kernel's page of zeros, which is not part of the RSS.
  return entry & EXCLUSIVE || area->shared_dirty || area->shared_clean ? ANONYMOUS : ABSENT;
}
