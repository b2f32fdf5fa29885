// Structs that a naive reordering or move would break. Each has padding or an idle array to lose.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define LOOSE char a; long b; char c; long d; char e;

struct Text { long length; char bytes[]; };
struct Wrapped { int id; struct Text text; };
struct OldText { long length; char bytes[1]; };
struct Flexible { LOOSE char last[]; };
struct Deep { LOOSE struct Wrapped last; };
struct Old { LOOSE struct OldText last; };
struct InUnion { LOOSE union { long number[2]; char bytes[0]; } last; };
struct Chunk { LOOSE long words[2]; };
struct Marker { LOOSE char begin[0]; long f; };

struct Named { long head; char pad1[40]; long tail; LOOSE };
struct Unnamed { atomic_long head; char x[56]; atomic_long tail; };
struct Volatile { char a; volatile long head; char x[100]; volatile long tail; char e; };
struct Longs { atomic_long head; long p1, p2, p3, p4, p5, p6, p7; long tail; LOOSE };
struct PerThread { long count; char x[56]; };
struct Aligned { long head; LOOSE _Alignas(64) long tail; char z[40]; };
struct Apart { atomic_int head; long b, c, d, e, f, g, h; atomic_int tail; };
struct Locked { pthread_mutex_t lock; unsigned mine : 1; long b; unsigned yours : 1; };

struct Circle { char colour; long id; char kind; double radius; char is_filled; };
struct Square { char colour; long id; char kind; double side; short angle; };
struct Base { char tag; char name[23]; };
struct Derived { struct Base base; LOOSE };

// library.c is built without the flags.
struct Hashed { LOOSE unsigned char digest[32]; long uses; };
struct Keyed { LOOSE unsigned char key[32]; long uses; };
struct Shared { LOOSE long count; };
struct Spare { LOOSE char note[32]; long uses; };
void fill(void *bytes, int count, int seed);
int sum(const void *bytes, int count);

void *volatile kept;

#define MAKE(T, size, use)                     \
  __attribute__((noinline)) void make##T(int n) { \
    struct T *object = aligned_alloc(_Alignof(struct T), size); \
    kept = object;                             \
    use;                                       \
  }
#define USE(member) for (int i = 0; i < 9; i++) *(volatile __typeof__(+object->member) *)&object->member = n
#define ONE(T, use) MAKE(T, sizeof(struct T), use)
#define LONGER(T) MAKE(T, sizeof(struct T) + 104, USE(b))

void makeChunk(int n) {
  struct Chunk *chunk = malloc(sizeof *chunk + 99);
  kept = chunk;
}

LONGER(Flexible) LONGER(Old)
ONE(Deep, USE(b)) ONE(InUnion, USE(b)) ONE(Marker, USE(b))
ONE(Named, USE(head)) ONE(Unnamed, object->head += 1; object->head += n) ONE(Volatile, USE(head))
ONE(Longs, USE(tail)) ONE(PerThread, USE(count)) ONE(Aligned, USE(head)) ONE(Apart, USE(b))
ONE(Locked, USE(b)) ONE(Circle, USE(id)) ONE(Square, USE(id)) ONE(Derived, USE(b))
ONE(Hashed, USE(uses); fill(object->digest, 32, n))
ONE(Keyed, USE(uses); ((long *)object->key)[0] = n + 1; object->uses = sum(object->key, 8))
ONE(Shared, USE(b); fill(&object->count, 8, n))
ONE(Spare, USE(uses))

int main(void) {
  void (*makers[])(int) = {
      makeFlexible, makeChunk, makeOld,     makeDeep,   makeInUnion,   makeMarker,  makeNamed,
      makeUnnamed,  makeVolatile, makeLongs, makePerThread, makeAligned, makeApart, makeLocked,
      makeCircle,   makeSquare, makeDerived, makeHashed, makeKeyed,    makeShared,  makeSpare,
  };
  for (int n = 0; n < 20; n++)
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) makers[i](n);
}
