// SITE names its one site. The constructor's block is large, and the destructor frees it.
#include <stdlib.h>

static void *volatile sink, *volatile table;

__attribute__((noinline)) static void SITE(size_t size) { sink = malloc(size); }

void work(size_t size) { SITE(size); }

__attribute__((constructor)) static void load_table(void) { table = malloc(400000); }

__attribute__((destructor)) static void drop_table(void) { free(table); }
