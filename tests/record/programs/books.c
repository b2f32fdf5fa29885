// Allocates until it is killed, and keeps its own books in a shared file: for each thread, the
// allocations, their bytes and the live bytes. Each has a small and a large site.
// Usage: books FILE THREADS [ROUNDS]
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLOTS = 500, SMALL = 100, LARGE = 100000 };
#define APART __attribute__((noinline)) static

struct book {
  volatile long count, total, live;
};
static long rounds = -1;

APART void *small(void) { return malloc(SMALL); }
APART void *large(void) { return malloc(LARGE); }

// Each seed has another path, so new contexts keep coming.
APART void *down(unsigned path, int depth, int is_large) {
  void *volatile block = !depth    ? (is_large ? large() : small())
                         : path & 1 ? down(path / 2, depth - 1, is_large)
                                    : (char *)down(path / 2, depth - 1, is_large) + (path & 1);
  __asm__ volatile("");
  return block;
}

static void *work(void *page) {
  struct book *book = page;
  unsigned seed = (unsigned long)page % 4096;
  void *slots[SLOTS] = {0};
  long sizes[SLOTS] = {0};
  for (long round = 0; round != rounds; round++) {
    int slot = rand_r(&seed) % SLOTS, is_large = rand_r(&seed) % 200 == 0;
    free(slots[slot]);
    book->live -= sizes[slot];
    slots[slot] = down(rand_r(&seed), rand_r(&seed) % 12, is_large);
    sizes[slot] = is_large ? LARGE : SMALL;
    book->count++, book->total += sizes[slot], book->live += sizes[slot];
  }
  return NULL;
}

int main(int count, char **words) {
  int file = open(words[1], O_RDWR | O_CREAT | O_TRUNC, 0600), threads = atoi(words[2]);
  if (count > 3) rounds = atol(words[3]);
  if (ftruncate(file, threads * sizeof(struct book))) return 1;
  struct book *books = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  pthread_t others[16];
  if (write(1, "ready\n", 6) < 0) return 1;
  for (int number = 1; number < threads; number++)
    pthread_create(&others[number], NULL, work, &books[number]);
  work(books);
  for (int number = 1; number < threads; number++) pthread_join(others[number], NULL);
  return 0;
}
