// Opens plug_in.c with RTLD_DEEPBIND, so that it looks for malloc in libc first.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **words) {
  void *library = dlopen(words[count - 1], RTLD_NOW | RTLD_DEEPBIND);
  ((void (*)(size_t))dlsym(library, "work"))(7000);
  return dlclose(library);
}
