#include "entry/late_start.h"

#include "system/divert.h"
#include "system/text.h"

enum { MOST_EXPORTS = 256 };

// The exported symbols come last in the table, and the last chain of the hash table ends with them.
static struct range exported_symbols(const loaded_module *module) {
  const u32 *table = dynamic_table(module, DT_GNU_HASH);
  if (!table) return (struct range){0, ((const u32 *)dynamic_table(module, DT_HASH))[1]};
  const u32 *buckets = table + 4 + 2 * (size_t)table[2];
  u64 last = 0;
  for (u32 at = 0; at < table[0]; at++) last = larger(last, buckets[at]);
  while (!(buckets[table[0] + last - table[1]] & 1)) last++;
  return (struct range){table[1], last + 1};
}

void take_over_exports(void) {
  static struct diversion list[MOST_EXPORTS];
  static char name[] = "libmemprof-embedded.so";
  loaded_module *own = own_module();
  // Its path names a descriptor, which may be a pipe of the program's when a debugger opens it.
  if (after_prefix(own->l_name, "/proc/")) own->l_name = name;
  const Elf64_Sym *symbols = dynamic_table(own, DT_SYMTAB);
  const char *names = dynamic_table(own, DT_STRTAB);
  struct range numbers = exported_symbols(own);
  // A preloaded library comes after the program too, so the program's own functions stay.
  for (loaded_module *module = first_module()->l_next; module != own; module = module->l_next) {
    size_t count = 0;
    for (u64 at = numbers.start; at < numbers.end && count < MOST_EXPORTS; at++) {
      const char *name = names + symbols[at].st_name;
      if (symbols[at].st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbols[at].st_info) != STT_FUNC ||
          module_defining(first_module()->l_next, name) != module)
        continue;
      keep_definition(name);
      list[count++] = (struct diversion){name, address_in(own, name), NULL};
    }
    if (count) divert(module, list, count);
  }
}
