// A library whose one block gets 5 accesses. With -DHOST, a program that loads it by dlopen, or
// with -DHOST -DLINKED, one that is linked to it.
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

void in_library(void);

#ifdef HOST
int main(int count, char **words) {
  void *volatile older = malloc(1000);
#ifdef LINKED
  in_library();
#else
  ((void (*)(void))dlsym(dlopen(words[count - 1], RTLD_NOW), "in_library"))();
#endif
  return malloc_usable_size(older) < 1000;
}
#else
volatile char *volatile block;

void in_library(void) {
  volatile char *made = malloc(100);
  for (int i = 0; i < 5; i++) made[20 * i] = 1;
  block = made;
}
#endif
