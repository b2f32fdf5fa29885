#include "system/divert.h"

#include "system/images.h"
#include "system/system.h"
#include "system/text.h"

#include <sys/mman.h>

static int protection_at(const struct image *image, u64 address) {
  const Elf64_Phdr *part = find_part(image, PT_LOAD, address);
  const Elf64_Phdr *relro = find_part(image, PT_GNU_RELRO, 0);
  if (!part) return PROT_NONE;
  bool is_writable = part->p_flags & PF_W;
  if (relro) { // the loader protects the pages that end inside it
    u64 start = image->bias + relro->p_vaddr;
    struct range pages = {start / PAGE * PAGE, (start + relro->p_memsz) / PAGE * PAGE};
    if (is_in_range(pages, address)) is_writable = false;
  }
  return PROT_READ | (is_writable ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
}

// Does nothing if the system does not let the page be written.
static void overwrite(void *place, const void *bytes, size_t size) {
  struct image image;
  u64 page = (u64)place / PAGE * PAGE;
  u64 length = (u64)place + size - page;
  int protection = find_image((u64)place, &image) ? protection_at(&image, (u64)place) : PROT_NONE;
  bool is_protected = !(protection & PROT_WRITE);
  if (!protection || (is_protected && SYSTEM(mprotect, page, length, protection | PROT_WRITE)))
    return;
  // A word at a time, as other threads may be running.
  for (size_t at = 0; at < size / sizeof(u64); at++)
    STORE(((u64 *)place)[at], ((const u64 *)bytes)[at]);
  if (is_protected) SYSTEM(mprotect, page, length, protection);
}

void divert_lookups(const loaded_module *module, struct diversion *list, size_t count) {
  for (struct diversion *each = list; each < list + count; each++) {
    Elf64_Sym *symbol = find_symbol(module, each->name);
    if (!symbol) continue;
    each->original = address_in(module, each->name);
    Elf64_Sym diverted = *symbol;
    diverted.st_value = (u64)each->wrapper - module->l_addr;
    diverted.st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);
    overwrite(symbol, &diverted, sizeof diverted);
  }
}

static void rebind(const loaded_module *user, const Elf64_Rela *first, const Elf64_Rela *end,
                   struct range target, const struct diversion *list, size_t count) {
  const Elf64_Sym *symbols = dynamic_table(user, DT_SYMTAB);
  const char *names = dynamic_table(user, DT_STRTAB);
  for (const Elf64_Rela *relocation = first; relocation < end; relocation++) {
    void **slot = (void **)(user->l_addr + relocation->r_offset);
    if (!is_address_relocation(ELF64_R_TYPE(relocation->r_info)) ||
        !is_in_range(target, (u64)*slot))
      continue;
    const char *name = names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
    for (const struct diversion *each = list; each < list + count; each++)
      if (*slot == each->original && is_same_text(name, each->name))
        overwrite((void *)slot, (const void *)&each->wrapper, sizeof *slot);
  }
}

void divert(const loaded_module *module, struct diversion *list, size_t count) {
  struct range target = module_around(module->l_ld);
  const loaded_module *own = own_module();
  divert_lookups(module, list, count);
  for (const loaded_module *user = first_module(); user; user = user->l_next) {
    if (user == own) continue;
    const Elf64_Rela *data = dynamic_table(user, DT_RELA);
    const Elf64_Rela *calls = dynamic_table(user, DT_JMPREL);
    u64 data_count = dynamic_value(user, DT_RELASZ) / sizeof *data;
    u64 call_count = dynamic_value(user, DT_PLTRELSZ) / sizeof *calls;
    if (data) // the relative ones come first, and name no symbol
      rebind(user, data + dynamic_value(user, DT_RELACOUNT), data + data_count, target, list,
             count);
    if (calls) rebind(user, calls, calls + call_count, target, list, count);
  }
}
