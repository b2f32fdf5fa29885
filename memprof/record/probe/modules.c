// The paths of the program and its libraries, and the libraries that it has unloaded.
#include "probe.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#ifndef MAP_FIXED_NOREPLACE
#define MAP_FIXED_NOREPLACE 0x100000
#endif

enum { MOST_KEPT_RANGES = 1 << 14 }; // the kernel allows a process about 65,000 mappings

// An executable segment, as in the side file. Its module's path follows, padded to 8 bytes.
struct segment {
  u64 start, end, bias, file_offset;
  u64 module_start, module_end;
  u64 is_unloaded;
  u64 build_id_size;
  u8 build_id[32];
  u64 path_size;
};

static struct buffer unloaded; // under the lock on the counts

static u64 padded(u64 size, u64 unit) { return (size + unit - 1) / unit * unit; }

static size_t size_of(const struct segment *segment) {
  return sizeof *segment + padded(segment->path_size, 8);
}

static struct segment *segment_at(const struct buffer *list, size_t offset) {
  return (struct segment *)((char *)list->data + offset);
}

static void read_build_id(u64 notes, const Elf64_Phdr *part, struct segment *segment) {
  u64 unit = part->p_align == 8 ? 8 : 4;
  for (u64 at = notes; at + sizeof(Elf64_Nhdr) <= notes + part->p_memsz;) {
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
    u64 content = padded(at + sizeof *note + note->n_namesz, unit);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4) &&
        note->n_descsz <= sizeof segment->build_id) {
      segment->build_id_size = note->n_descsz;
      memcpy(segment->build_id, (const void *)content, note->n_descsz);
    }
    at = padded(content + note->n_descsz, unit);
  }
}

// The loader has no name for the program, and keeps a relative one as it was given.
static void find_path(const char *name, struct path *path) {
  if (!name[0]) {
    SYSTEM(readlink, "/proc/self/exe", path->text, LONGEST_PATH);
    return;
  }
  if (name[0] != '/' && strchr(name, '/') && SYSTEM(getcwd, path->text, LONGEST_PATH) > 0)
    add_text(path, "/");
  add_text(path, name);
}

static int list_module(struct dl_phdr_info *module, size_t size, void *list) {
  struct segment segment = {.bias = module->dlpi_addr, .module_start = UINT64_MAX};
  struct path path = {{0}};
  const Elf64_Phdr *end = module->dlpi_phdr + module->dlpi_phnum;
  (void)size;
  find_path(module->dlpi_name, &path);
  segment.path_size = strlen(path.text);
  for (const Elf64_Phdr *part = module->dlpi_phdr; part < end; part++) {
    u64 start = segment.bias + part->p_vaddr;
    if (part->p_type == PT_NOTE) read_build_id(start, part, &segment);
    if (part->p_type != PT_LOAD) continue;
    if (start < segment.module_start) segment.module_start = start / PAGE * PAGE;
    segment.module_end = padded(start + part->p_memsz, PAGE);
  }
  for (const Elf64_Phdr *part = module->dlpi_phdr; part < end; part++) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    segment.start = segment.bias + part->p_vaddr;
    segment.end = segment.start + part->p_memsz;
    segment.file_offset = part->p_offset;
    struct buffer *out = list;
    if (!reserve(out, out->size + size_of(&segment))) return 1;
    append(out, &segment, sizeof segment);
    append(out, path.text, padded(segment.path_size, 8));
  }
  return 0;
}

bool append_modules(struct buffer *out) {
  struct buffer list = {0};
  bool fits = !dl_iterate_phdr(list_module, &list) && append(&list, unloaded.data, unloaded.size);
  u64 count = 0;
  for (size_t at = 0; at < list.size; at += size_of(segment_at(&list, at))) count++;
  fits = fits && append(out, &count, sizeof count) && append(out, list.data, list.size);
  release(&list);
  return fits;
}

static bool is_in(const struct buffer *list, const struct segment *segment) {
  for (size_t at = 0; at < list->size; at += size_of(segment_at(list, at)))
    if (!memcmp(segment_at(list, at), segment, offsetof(struct segment, path_size))) return true;
  return false;
}

// Stacks hold bare addresses, so no later library may be loaded where this one was.
static void keep_addresses(const struct segment *segment) {
  static int kept_count;
  u64 size = segment->module_end - segment->module_start;
  long address = -1;
  if (__atomic_fetch_add(&kept_count, 1, __ATOMIC_RELAXED) < MOST_KEPT_RANGES)
    address = SYSTEM(mmap, segment->module_start, size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
  if ((u64)address == segment->module_start) return;
  if (address > 0) SYSTEM(munmap, address, size); // an old kernel took it for a hint
  process.flags |= REUSED_ADDRESSES;
  forget_rules();
}

static void retire_missing(const struct buffer *before, const struct buffer *after) {
  u64 kept = 0;
  for (size_t at = 0; at < before->size; at += size_of(segment_at(before, at))) {
    struct segment *segment = segment_at(before, at);
    segment->is_unloaded = !is_in(after, segment);
    if (!segment->is_unloaded || kept == segment->module_start) continue;
    keep_addresses(segment);
    kept = segment->module_start;
  }
  if (!kept || !lock_counts()) return;
  for (size_t at = 0; at < before->size; at += size_of(segment_at(before, at))) {
    const struct segment *segment = segment_at(before, at);
    if (segment->is_unloaded && !is_in(&unloaded, segment))
      append(&unloaded, segment, size_of(segment));
  }
  unlock_counts();
}

EXPORTED int dlclose(void *library) {
  if (process.state != RECORDING) return NEXT(dlclose)(library);
  struct buffer before = {0};
  struct buffer after = {0};
  notice_fork();
  dl_iterate_phdr(list_module, &before);
  reserve(&after, before.size); // now, or it would take the library's place
  int status = NEXT(dlclose)(library);
  if (!dl_iterate_phdr(list_module, &after)) retire_missing(&before, &after);
  release(&before);
  release(&after);
  return status;
}

// The range starts as the address to look for.
static int widen_to_segment(struct dl_phdr_info *module, size_t size, void *answer) {
  struct range *range = answer;
  (void)size;
  for (size_t number = 0; number < module->dlpi_phnum; number++) {
    const Elf64_Phdr *part = &module->dlpi_phdr[number];
    u64 start = module->dlpi_addr + part->p_vaddr;
    if (part->p_type != PT_LOAD || range->start - start >= part->p_memsz) continue;
    *range = (struct range){start, start + part->p_memsz};
    return 1;
  }
  return 0;
}

struct range segment_around(u64 address) {
  struct range range = {address, address};
  dl_iterate_phdr(widen_to_segment, &range);
  return range;
}

// The program is the first module.
static int look_in_program(struct dl_phdr_info *program, size_t size, void *range) {
  return widen_to_segment(program, size, range) ? 1 : -1;
}

bool is_in_program(u64 address) {
  return dl_iterate_phdr(look_in_program, &(struct range){address, address}) > 0;
}

static int needs_shared_runtime(struct dl_phdr_info *program, size_t size, void *unused) {
  const Elf64_Dyn *dynamic = NULL;
  const char *names = NULL;
  (void)size;
  (void)unused;
  for (size_t number = 0; number < program->dlpi_phnum; number++) {
    const Elf64_Phdr *part = &program->dlpi_phdr[number];
    if (part->p_type == PT_DYNAMIC) dynamic = (Elf64_Dyn *)(program->dlpi_addr + part->p_vaddr);
  }
  for (const Elf64_Dyn *entry = dynamic; entry && entry->d_tag; entry++) {
    u64 address = entry->d_un.d_ptr; // the loader adds the bias, unless the table is read-only
    if (entry->d_tag == DT_STRTAB)
      names = (const char *)(address < program->dlpi_addr ? address + program->dlpi_addr : address);
  }
  for (const Elf64_Dyn *entry = dynamic; names && entry->d_tag; entry++)
    if (entry->d_tag == DT_NEEDED && strstr(names + entry->d_un.d_val, SHARED_RUNTIME)) return 1;
  return -1;
}

bool is_program_instrumented(void) {
  return has_static_runtime() || dl_iterate_phdr(needs_shared_runtime, NULL) > 0;
}
