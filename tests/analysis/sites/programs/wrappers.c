// Functions that pass requests on, and look-alikes that do not. No name gives either kind away.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
void *volatile keep;
volatile size_t unknown = 0, in_use;

// Wrappers.
APART void *grab(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}
APART void *counted(size_t size) {
  void *block = grab(size);
  in_use += malloc_usable_size(block);
  return block;
}
APART void *with_header(size_t size) {
  size_t *block = counted(size + 16);
  block[0] = size;
  block[1] = 0x5afe;
  return block + 2;
}
APART void *zeroed(size_t size) {
  void *block = grab(size);
  memset(block, 0, size);
  return block;
}
APART void *resize(void *old, size_t size) { return realloc(old, size); }
APART void *hook_target(size_t size) { return malloc(size); }
void *(*volatile hook)(size_t) = hook_target;
APART void *through_hook(size_t size) { return hook(size); }
static inline __attribute__((always_inline)) void *inlined(size_t size) { return malloc(size); }

// Their sizes are their callers' too, but they use the block.
APART char *filled(size_t size) {
  char *block = grab(size);
  for (size_t at = 0; at < size; at++) block[at] = (char)(at * 7);
  return block;
}
APART char *alloc_painted(size_t size) {
  char *block = malloc(size);
  memset(block, 'x', size);
  return block;
}
struct list { size_t length; char items[]; };
APART struct list *list_malloc(size_t size) {
  struct list *list = grab(size);
  list->length = size;
  return list;
}
struct buffer { char *volatile data; } buffer;
APART void buffer_realloc(struct buffer *into, size_t size) { into->data = grab(size); }
static inline __attribute__((always_inline)) char *inlined_and_marked(size_t size) {
  volatile char *block = malloc(size);
  block[0] = 1;
  return (char *)block;
}
// It leaves the block alone, but the request is its own.
APART void *new_node(void) { return grab(48); }

#define USER(name, size)                                                                         \
  APART void name(void) {                                                                        \
    size_t n = size + unknown;                                                                   \
    keep = with_header(n);                                                                       \
    keep = zeroed(n);                                                                            \
    keep = resize(0, n);                                                                         \
    keep = through_hook(n);                                                                      \
    keep = inlined(n);                                                                           \
    keep = filled(n);                                                                            \
    keep = alloc_painted(n);                                                                     \
    keep = list_malloc(n);                                                                       \
    buffer_realloc(&buffer, n);                                                                  \
    keep = inlined_and_marked(n);                                                                \
    keep = new_node();                                                                           \
  }
USER(small, 1000)
#ifdef GROWN
USER(large, 30000)
#else
USER(large, 20000)
#endif

int main(void) {
  small();
  large();
  return 0;
}
