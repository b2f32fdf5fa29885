// Find the program headers of the loaded module that holds an address.
#pragma once
#include "system/base.h"

#include <elf.h>

struct image {
  u64 bias;
  const Elf64_Phdr *parts, *parts_end;
  const char *name; // as the loader has it: empty for the program
};

void start_images(void);

// False if the address is in no module. With glibc 2.35 or later this takes no lock.
bool find_image(u64 address, struct image *image);

// The last program header of this type that holds the address, or of this type at all if the
// address is 0. Null if there is none.
const Elf64_Phdr *find_part(const struct image *image, u32 type, u64 address);

// The content of the module's ELF note of this name and type. Empty if it has none.
struct range find_note(const struct image *image, const char *name, u32 type);

struct range range_of(const struct image *image);
struct range module_around(const void *address); // empty if it is in no module
