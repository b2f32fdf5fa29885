// A bump allocator that reports its objects. The first argument says where its memory comes from.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SITE __attribute__((noinline)) static

__attribute__((weak)) void heaptrack_malloc(void *object, size_t size);
__attribute__((weak)) void heaptrack_realloc(void *old, size_t size, void *object);
__attribute__((weak)) void heaptrack_free(void *object);

enum { CHUNK = 8 << 20, ORDERS = 40000, NOTES = 1000 };

struct Order {
  long id, price, unused[14];
};

static char *chunk, *next;
static struct Order *orders[ORDERS];
char *volatile kept;

SITE void from_heap(void) { kept = chunk = malloc(CHUNK); }
SITE void from_mapping(void) {
  kept = chunk = mmap(NULL, CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((noinline)) void *take(size_t size) {
  char *object = next;
  next += size;
  if (heaptrack_malloc) heaptrack_malloc(object, size);
  return object;
}

SITE void make_order(int at) {
  struct Order *order = take(sizeof *order);
  order->id = at;
  orders[at] = order;
}

SITE void make_note(void) { kept = take(64); }

SITE void lengthen_note(void) {
  next += 64;
  if (heaptrack_realloc) heaptrack_realloc(kept, 128, kept);
  kept = NULL;
}

int main(int count, char **words) {
  int is_mapped = !strcmp(words[1], "mapping");
  const char *ending = count > 2 ? words[2] : "";
  is_mapped ? from_mapping() : from_heap();
  for (size_t at = 0; at < CHUNK; at += 4096) kept[at] = 0;
  next = chunk;
  for (int at = 0; at < ORDERS; at++) make_order(at);
  for (int at = 0; at < NOTES; at++) make_note();
  lengthen_note();
  for (int at = 0; !strcmp(ending, "free") && heaptrack_free && at < ORDERS; at += 2)
    heaptrack_free(orders[at]);
  if (!strcmp(ending, "reset")) {
    next = chunk;
    for (int at = 0; at < 2 * ORDERS; at++) make_note();
  }
  if (!strcmp(ending, "release")) is_mapped ? (void)munmap(chunk, CHUNK) : free(chunk);
}
