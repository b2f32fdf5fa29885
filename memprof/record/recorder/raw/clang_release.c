#include "raw/clang_release.h"

#include "system/system.h"
#include "system/text.h"

#include <fcntl.h>

static bool read_at(long file, void *to, u64 size, u64 offset) {
  return SYSTEM(pread64, file, to, size, offset) == (long)size;
}

// The section lists each compiler's name, as in "Debian clang version 14.0.6".
static u64 release_in_comment(long file, const Elf64_Shdr *section) {
  static char text[PAGE + 1];
  u64 size = smaller(section->sh_size, PAGE);
  if (!read_at(file, text, size, section->sh_offset)) return 0;
  text[size] = '\0';
  for (u64 at = 0; at < size; at++) {
    const char *digit = after_prefix(text + at, "clang version ");
    u64 release = 0;
    for (; digit && *digit >= '0' && *digit <= '9'; digit++)
      release = release * 10 + (u64)(*digit - '0');
    if (release) return release;
  }
  return 0;
}

static u64 release_in_file(long file) {
  Elf64_Ehdr head = {0};
  Elf64_Shdr names = {0};
  Elf64_Shdr section = {0};
  char name[sizeof ".comment" + 1] = {0};
  if (!read_at(file, &head, sizeof head, 0) ||
      !read_at(file, &names, sizeof names, head.e_shoff + head.e_shstrndx * sizeof names))
    return 0;
  for (u64 at = 0; at < head.e_shnum; at++)
    if (read_at(file, &section, sizeof section, head.e_shoff + at * sizeof section) &&
        read_at(file, name, sizeof name - 1, names.sh_offset + section.sh_name) &&
        is_same_text(name, ".comment"))
      return release_in_comment(file, &section);
  return 0;
}

u64 clang_release_of(const loaded_module *module) {
  const char *path = module->l_name[0] ? module->l_name : "/proc/self/exe";
  long file = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  u64 release = release_in_file(file);
  SYSTEM(close, file);
  return release;
}
