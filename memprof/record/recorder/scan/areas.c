#include "scan/areas.h"

#include "system/text.h"

struct list areas, area_names;

// Reading a device's memory can have effects, so of shared mappings only these are scanned.
static bool is_shared_memory(const char *name) {
  static const char *const prefixes[] = {"/dev/zero", "/dev/shm/", "/memfd:", "/SYSV",
                                         "[anon_shmem:"};
  for (size_t at = 0; at < COUNT_OF(prefixes); at++)
    if (after_prefix(name, prefixes[at])) return true;
  return false;
}

static enum area_kind kind_of(const char *permissions, const char *name) {
  if (permissions[3] == 's') return is_shared_memory(name) ? SHARED_MEMORY : OTHER;
  if (!*name || after_prefix(name, "[anon:") || after_prefix(name, "/dev/zero")) return ANONYMOUS;
  if (is_same_text(name, "[stack]")) return MAIN_STACK;
  if (is_same_text(name, "[heap]")) return PROGRAM_BREAK;
  if (*name != '/') return OTHER;
  if (permissions[1] == 'w') return FILE_DATA;
  return permissions[2] == 'x' ? CODE : FILE_CONSTANTS;
}

static const char *after_field(const char *text) {
  while (*text > ' ') text++;
  while (*text == ' ') text++;
  return text;
}

// START-END PERMISSIONS OFFSET DEVICE INODE NAME
static void add_area(const char *line) {
  struct range range = {take_number(&line, 16), 0};
  line++;
  range.end = take_number(&line, 16);
  const char *permissions = after_field(line);
  line = after_field(permissions);
  const char *name = after_field(after_field(after_field(line)));
  u32 name_offset = (u32)area_names.size;
  size_t size = text_length(name) + 1;
  copy_bytes(extend_list(&area_names, size), name, size);
  PUSH(areas, struct area, range, take_number(&line, 16), name_offset, kind_of(permissions, name),
       0);
}

static bool has_pages(const char *line, const char *key) {
  const char *value = after_prefix(line, key);
  return value && take_number(&value, 10);
}

static void read_line(const char *line) {
  if (*line < 'A' || *line > 'Z') {
    add_area(line);
    return;
  }
  struct area *area = ITEMS(areas, struct area) + LENGTH(areas, struct area) - 1;
  bool is_swapped = has_pages(line, "Swap:");
  target.has_swapped |= is_swapped;
  area->is_written |= is_swapped || has_pages(line, "Private_Hugetlb:") ||
                      has_pages(line, area->kind == SHARED_MEMORY ? "Rss:" : "Anonymous:");
}

void read_areas(void) {
  if (!for_each_line(open_in_proc(NULL, 0, "smaps"), read_line) || !areas.size) abandon_scan();
}

const struct area *area_at(u64 address) {
  const struct area *low = ITEMS(areas, struct area);
  for (u64 count = LENGTH(areas, struct area); count > 1; count -= count / 2)
    low += low[count / 2].range.start <= address ? count / 2 : 0;
  return is_in_range(low->range, address) ? low : NULL;
}
