#include "system/symbols.h"

#include "system/text.h"

loaded_module *first_module(void) { return _r_debug.r_map; }

loaded_module *own_module(void) {
  loaded_module *module = first_module();
  while (module && module->l_ld != _DYNAMIC) module = module->l_next;
  return module;
}

loaded_module *c_library(void) { return module_defining(first_module(), "gnu_get_libc_version"); }

u64 dynamic_value(const loaded_module *module, i64 tag) {
  for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

// The loader adds the load bias to these entries, unless they are read-only.
void *dynamic_table(const loaded_module *module, i64 tag) {
  u64 address = dynamic_value(module, tag);
  return (void *)(address && address < module->l_addr ? address + module->l_addr : address);
}

struct candidates {
  u32 first, end;
};

// The symbols that may have this name: one chain of the GNU hash table, or else all.
static struct candidates candidates_for(const loaded_module *module, const char *name) {
  const u32 *table = dynamic_table(module, DT_GNU_HASH);
  if (!table) {
    table = dynamic_table(module, DT_HASH);
    return (struct candidates){0, table ? table[1] : 0};
  }
  u32 bucket_count = table[0];
  u32 first_hashed = table[1];
  const u32 *buckets = table + 4 + 2 * (size_t)table[2];
  u32 hash = 5381;
  for (; *name; name++) hash = hash * 33 + (u8)*name;
  u32 first = bucket_count ? buckets[hash % bucket_count] : 0;
  if (!first || first < first_hashed) return (struct candidates){0, 0};
  u32 last = first;
  while (!(buckets[bucket_count + last - first_hashed] & 1)) last++;
  return (struct candidates){first, last + 1};
}

Elf64_Sym *find_symbol(const loaded_module *module, const char *name) {
  enum { IS_OLD_VERSION = 0x8000 };
  struct candidates candidates = candidates_for(module, name);
  if (!candidates.end) return NULL;
  Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
  const char *names = dynamic_table(module, DT_STRTAB);
  const u16 *versions = dynamic_table(module, DT_VERSYM);
  for (u32 number = candidates.first; number < candidates.end; number++) {
    Elf64_Sym *symbol = &symbols[number];
    if (symbol->st_shndx == SHN_UNDEF || (versions && versions[number] & IS_OLD_VERSION)) continue;
    if (is_same_text(names + symbol->st_name, name)) return symbol;
  }
  return NULL;
}

void *address_in(const loaded_module *module, const char *name) {
  const Elf64_Sym *symbol = module ? find_symbol(module, name) : NULL;
  if (!symbol) return NULL;
  u64 address = module->l_addr + symbol->st_value;
  bool is_resolver = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
  return is_resolver ? ((void *(*)(void))address)() : (void *)address;
}

loaded_module *module_defining(loaded_module *first, const char *name) {
  while (first && !find_symbol(first, name)) first = first->l_next;
  return first;
}

bool is_loaded_late(void) { return !module_defining(own_module(), "gnu_get_libc_version"); }

loaded_module *first_library(void) {
  return (is_loaded_late() ? first_module() : own_module())->l_next;
}

static struct {
  const char *name;
  void *address;
} kept[MOST_KEPT];
static size_t kept_count;

void keep_definition(const char *name) {
  if (kept_count == MOST_KEPT) return;
  kept[kept_count].name = name;
  kept[kept_count].address = next_definition(name);
  kept_count++;
}

void *next_definition(const char *name) {
  for (size_t at = 0; at < kept_count; at++)
    if (is_same_text(kept[at].name, name)) return kept[at].address;
  loaded_module *module = module_defining(first_library(), name);
  return module == own_module() ? NULL : address_in(module, name);
}
