// A CASE allocates one kind of block. Its comment gives the type, the shape and the prefix that are
// true, or "untyped" where any answer would be a guess.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) __attribute__((noinline, used)) static void name(void)
#define NOINLINE __attribute__((noinline))
#define NEW_ARRAY(type, count) ((type *)xmalloc((count) * sizeof(type)))

typedef struct { double x, y, z; } Point;
struct Twin { long a, b, c; };
struct Header { struct Header *next; char tag; };
struct Table { struct Header header; long *rows; long count; };
struct Text { size_t length; char letters[]; };
struct Packet { long kind, length; };
struct Entry { const char *key; long value; };
struct Map { struct Entry **slots; size_t count; };
struct Odd { int a, b, c; };
typedef struct Tagged { long a; short b; } TaggedAlias;

void *volatile kept;
volatile size_t four = 4, none = 0;
static struct Header *all;
TaggedAlias *described;  // the compiler leaves out a type that nothing has

NOINLINE static void keep(void *block) { kept = block; }

NOINLINE static void *xmalloc(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}

static inline void *inlined_malloc(size_t size) { return calloc(1, size); }

NOINLINE static void *sized_malloc(size_t size) {
  int64_t *block = malloc(size + 8);
  block[0] = (int64_t)size;
  return block + 1;
}

NOINLINE static void *masked_malloc(size_t size) {
  return (void *)((uintptr_t)malloc(size + 16) ^ none) + 16;
}

NOINLINE static void *pool_malloc(size_t size) {
  static char *next, *end;
  if (next + size > end) {
    next = malloc(24000);
    end = next + 24000;
  }
  void *piece = next;
  next += size;
  return piece;
}

NOINLINE static struct Header *new_object(size_t size) {
  struct Header *header = xmalloc(size);
  header->next = all;
  return all = header;
}

NOINLINE static struct Entry *lookup(struct Map *map) {
  if (!map->slots) map->slots = calloc(four * 2, sizeof(struct Entry *));
  return map->slots[0];
}

CASE(by_variable) {  // Point object
  Point *point = malloc(sizeof *point);
  point->x = 1;
  keep(point);
}

CASE(same_size) {  // Twin object
  struct Twin *twin = xmalloc(24);
  twin->a = 1;
  keep(twin);
}

CASE(by_tag) {  // Tagged object
  keep(malloc(sizeof(TaggedAlias)));
}

CASE(by_cast) {  // Point object
  keep((Point *)xmalloc(24));
}

CASE(by_macro) {  // Odd array
  keep(NEW_ARRAY(struct Odd, four));
}

CASE(through_inlined) {  // Twin object
  struct Twin *twin = inlined_malloc(sizeof(struct Twin));
  twin->b = 1;
  keep(twin);
}

CASE(no_clue) {  // untyped
  keep(malloc(24));
}

CASE(flexible) {  // Text flexible
  struct Text *text = malloc(sizeof *text + 6 * four);
  text->length = 0;
  keep(text);
}

CASE(payload_that_divides) {  // Packet header
  struct Packet *packet = malloc(sizeof(struct Packet) + 8 * four);
  packet->kind = 1;
  keep(packet);
}

CASE(two_sizeofs) {  // Packet header
  struct Packet *packet = malloc(four * sizeof(Point) + sizeof(struct Packet));
  packet->kind = 1;
  keep(packet);
}

CASE(array) {  // Point array
  Point *points = malloc(four * sizeof(Point));
  points[1].y = 1;
  keep(points);
}

CASE(sometimes_empty) {  // Point array
  for (size_t count = none; count < four; ++count) keep(malloc(count * sizeof(Point)));
}

CASE(into_member) {  // long array
  static struct Table table;
  struct Table *volatile pointer = &table;
  pointer->rows = malloc(64 * four);
  keep(pointer->rows);
}

CASE(common_header) {  // Table object
  struct Table *table = (struct Table *)new_object(sizeof(struct Table));
  table->count = 0;
  keep(table);
}

CASE(behind_prefix) {  // Point object 8
  Point *point = sized_malloc(sizeof(Point));
  point->y = 1;
  keep(point);
}

CASE(behind_hidden_prefix) {  // untyped
  Point *point = masked_malloc(sizeof(Point));
  point->y = 1;
  keep(point);
}

CASE(from_pool) {  // untyped
  struct Twin *twin = pool_malloc(24);
  twin->a = 1;
  keep(twin);
}

CASE(table_of_a_lookup) {  // Entry * array
  static struct Map map;
  struct Entry *entry = lookup(&map);
  keep(entry);
}

CASE(too_small) {  // untyped
  struct Table *table = malloc(four * 4);
  table->header.next = 0;
  keep(table);
}

CASE(aligned) {  // Twin object
  void *block;
  if (!posix_memalign(&block, 64, sizeof(struct Twin))) keep(block);
}

CASE(copied_string) {  // char array
  keep(strdup(four ? "some letters" : "others"));
}

int main(void) {
  by_variable(), same_size(), by_tag(), by_cast(), by_macro(), through_inlined(), no_clue();
  flexible(), payload_that_divides(), two_sizeofs(), array(), sometimes_empty(), into_member();
  common_header(), behind_prefix(), behind_hidden_prefix(), from_pool(), table_of_a_lookup();
  too_small(), aligned(), copied_string();
}
