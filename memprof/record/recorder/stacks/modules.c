#include "stacks/modules.h"

#include "file/file.h"
#include "file/memory.h"
#include "file/process.h"
#include "system/symbols.h"
#include "system/text.h"

#include <fcntl.h>
#include <sys/auxv.h>

u32 unload_count;

static struct module *modules; // oldest first, so the program leads
static struct table listed;
static struct arena arena;
static u32 lock;

static void read_build_id(const struct image *image, struct segment *segment) {
  struct range id = find_note(image, "GNU", NT_GNU_BUILD_ID);
  if (id.end - id.start > sizeof segment->build_id) return;
  segment->build_id_size = id.end - id.start;
  copy_bytes(segment->build_id, (const void *)id.start, segment->build_id_size);
}

// The loader has no name for the program, and keeps a relative name as it was given.
static const char *path_of(const char *name) {
  static struct path path;
  path = (struct path){{0}};
  if (!name[0]) {
    if (getauxval(AT_BASE) && // else the loader was run as a program, and /proc names that
        SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path.text, LONGEST_PATH) > 0)
      return path.text;
    name = (const char *)getauxval(AT_EXECFN);
  }
  const char *slash = name;
  while (*slash && *slash != '/') slash++;
  if (*slash && slash != name && !os.is_sandboxed && SYSTEM(getcwd, path.text, LONGEST_PATH) > 0)
    add_text(&path, "/");
  add_text(&path, name);
  return path.text;
}

static bool is_code(const Elf64_Phdr *part) {
  return part->p_type == PT_LOAD && part->p_flags & PF_X;
}

static struct module *describe(const struct image *image, struct segment segment, u64 identity) {
  const char *path = path_of(image->name);
  segment.path_size = text_length(path);
  u64 record_size = sizeof segment + round_up(segment.path_size, sizeof(u64));
  u64 size = 0;
  for (const Elf64_Phdr *part = image->parts; part < image->parts_end; part++)
    size += is_code(part) ? record_size : 0;
  struct module *module = take_from_arena(&arena, sizeof *module + size, INHERITED);
  if (!module) return NULL;
  *module = (struct module){NULL, range_of(image), identity, 0, size};
  for (const struct module *other = modules; other; other = other->next)
    if (other->range.start < module->range.end && module->range.start < other->range.end)
      module->alias = larger(module->alias, other->alias + (1UL << ALIAS_SHIFT));

  char *record = (char *)module->records;
  segment.bias = image->bias + module->alias;
  for (const Elf64_Phdr *part = image->parts; part < image->parts_end; part++) {
    if (!is_code(part)) continue;
    segment.start = segment.bias + part->p_vaddr;
    segment.end = segment.start + part->p_memsz;
    copy_bytes(record, &segment, sizeof segment);
    copy_bytes(record + sizeof segment, path, segment.path_size);
    record += record_size;
  }
  return module;
}

// The link that points to the module with this identity, or the null link at the list's end.
static struct module **link_to(u64 identity) {
  struct module **link = &modules;
  while (LOAD(*link) && (*link)->identity != identity) link = &(*link)->next;
  return link;
}

const struct module *module_of(const struct image *image) {
  struct segment segment = {0};
  read_build_id(image, &segment);
  u64 identity = mix(image->bias, range_of(image).end);
  for (u64 at = 0; at < segment.build_id_size; at++) identity = mix(identity, segment.build_id[at]);
  for (const char *at = image->name; !segment.build_id_size && *at; at++)
    identity = mix(identity, (u8)*at);
  struct module *module = LOAD(*link_to(identity));
  if (module && module->identity == identity) return module;

  if (!take_lock(&lock)) return NULL;
  struct module **link = link_to(identity);
  if (!*link) {
    module = describe(image, segment, identity);
    if (module && append_record(&listed, MODULES, module->records, module->records_size))
      STORE(*link, module);
  }
  module = *link;
  unlock(&lock);
  return module;
}

void begin_modules(void) {
  listed = (struct table){0};
  lock = 0;
  if (generation) {
    arena = (struct arena){0};
    for (const struct module *module = modules; module; module = module->next)
      append_record(&listed, MODULES, module->records, module->records_size);
    return;
  }
  const loaded_module *own = own_module();
  struct image image;
  for (const loaded_module *module = first_module(); module; module = module->l_next)
    if (module != own && find_image((u64)module->l_ld, &image)) module_of(&image);
}
