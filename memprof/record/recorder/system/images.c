#include "system/images.h"

#include "system/machine.h"
#include "system/symbols.h"
#include "system/text.h"

#include <sys/auxv.h>

// glibc's `struct dl_find_object`, which older headers lack.
struct found_object {
  u64 flags, map_start, map_end;
  const loaded_module *module;
  u64 reserved[8];
};

static int (*find_object)(u64 address, struct found_object *found);
static int (*for_each_object)(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);
static struct image program;

void start_images(void) {
  const loaded_module *libc = c_library(); // sanitizers replace dl_iterate_phdr
  find_object = address_in(libc, "_dl_find_object");
  for_each_object = address_in(libc, "dl_iterate_phdr");
  const Elf64_Phdr *parts = (const Elf64_Phdr *)getauxval(AT_PHDR);
  program = (struct image){first_module()->l_addr, parts, parts + getauxval(AT_PHNUM), ""};
}

const Elf64_Phdr *find_part(const struct image *image, u32 type, u64 address) {
  const Elf64_Phdr *found = NULL;
  for (const Elf64_Phdr *part = image->parts; part < image->parts_end; part++)
    if (part->p_type == type && (!address || address - image->bias - part->p_vaddr < part->p_memsz))
      found = part;
  return found;
}

struct search {
  u64 address;
  struct image *image;
};

static int check_object(struct dl_phdr_info *object, size_t size, void *argument) {
  const struct search *search = argument;
  (void)size;
  *search->image = (struct image){object->dlpi_addr, object->dlpi_phdr,
                                  object->dlpi_phdr + object->dlpi_phnum, object->dlpi_name};
  return find_part(search->image, PT_LOAD, search->address) != NULL;
}

bool find_image(u64 address, struct image *image) {
  if (find_part(&program, PT_LOAD, address)) {
    *image = program;
    return true;
  }
  struct found_object found;
  if (find_object) {
    if (find_object(address, &found)) return false;
    const Elf64_Ehdr *head = (const Elf64_Ehdr *)found.map_start;
    if (after_prefix((const char *)head->e_ident, ELFMAG) &&
        head->e_phoff + head->e_phnum * sizeof(Elf64_Phdr) <= PAGE) {
      const Elf64_Phdr *parts = (const Elf64_Phdr *)(found.map_start + head->e_phoff);
      *image =
          (struct image){found.module->l_addr, parts, parts + head->e_phnum, found.module->l_name};
      return true;
    }
  }
  return for_each_object && for_each_object(check_object, &(struct search){address, image});
}

struct range find_note(const struct image *image, const char *name, u32 type) {
  for (const Elf64_Phdr *part = image->parts; part < image->parts_end; part++) {
    if (part->p_type != PT_NOTE) continue;
    u64 unit = part->p_align == 8 ? 8 : 4;
    u64 end = image->bias + part->p_vaddr + part->p_memsz;
    for (u64 at = end - part->p_memsz; at + sizeof(Elf64_Nhdr) <= end;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
      u64 content = round_up(at + sizeof *note + note->n_namesz, unit);
      if (note->n_type == type && note->n_namesz == text_length(name) + 1 &&
          is_same_text((const char *)(note + 1), name))
        return (struct range){content, content + note->n_descsz};
      at = round_up(content + note->n_descsz, unit);
    }
  }
  return (struct range){0, 0};
}

struct range range_of(const struct image *image) {
  struct range range = {UINT64_MAX, 0};
  for (const Elf64_Phdr *part = image->parts; part < image->parts_end; part++) {
    if (part->p_type != PT_LOAD) continue;
    range.start = smaller(range.start, image->bias + part->p_vaddr);
    range.end = larger(range.end, image->bias + part->p_vaddr + part->p_memsz);
  }
  return range;
}

struct range module_around(const void *address) {
  struct image image;
  return find_image((u64)address, &image) ? range_of(&image) : (struct range){0, 0};
}
