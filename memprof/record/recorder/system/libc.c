#include "system/libc.h"

#include "system/symbols.h"

const struct libc *libc(void) {
  static struct libc functions;
  static bool is_found;
  if (LOAD(is_found)) return &functions;
#define FIND(name) functions.name = next_definition(#name);
  WRAPPED_FUNCTIONS(FIND)
  FIND(sigset)
  STORE(is_found, true);
  return &functions;
}
