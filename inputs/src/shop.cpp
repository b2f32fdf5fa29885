// A program whose every allocation is known, with a library (store.c) and a plug-in (plugin.c).
// With -DREGRESSION, load_orders makes a tenth more blocks.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <list>
#include <vector>

#define KEEP __attribute__((noinline))
#ifdef REGRESSION
#define ORDERS 1100
#else
#define ORDERS 1000
#endif

extern "C" void store_fill(int count);
extern "C" void store_setup();

static void *keep(void *block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

static void use(void *block) {
  *(volatile char *)keep(block) = 1;
  free(block);
}

// 1000 blocks of 400 bytes, each freed at once.
KEEP void load_orders() {
#pragma nounroll
  for (int i = 0; i < ORDERS; i++) use(malloc(400));
}

// 8000 bytes through std::vector, and 10 nodes of 24 bytes through std::list.
KEEP void containers() {
  std::vector<long> prices(1000, 7);
  keep(prices.data());
  std::list<long> queue;
#pragma nounroll
  for (long i = 0; i < 10; i++) queue.push_back(i);
  keep(&queue);
}

// One block of 64 bytes at each of 5 depths.
KEEP void descend(int depth) {
  use(malloc(64));
  if (depth > 1) descend(depth - 1);
  keep(nullptr);
}

// Two threads make 3 blocks of 2000 bytes each.
KEEP void *clerk(void *) {
#pragma nounroll
  for (int i = 0; i < 3; i++) use(malloc(2000));
  return nullptr;
}

// Never touched.
KEEP void *reserve_spare() { return keep(malloc(50000)); }

// Touched once, and alive for over a second: cold, at a lifetime threshold of 1 s.
KEEP void *open_archive() {
  char *archive = (char *)keep(malloc(30000));
  *(volatile char *)archive = 1;
  return archive;
}

// store.c has a static function of this name too.
extern "C" {
KEEP static void scratch() asm("scratch");
static void scratch() { use(malloc(111)); }
}

int main(int argc, char **argv) {
  void *archive = open_archive();
  free(reserve_spare());
  load_orders();
  containers();
  descend(5);
  scratch();
  store_setup();
  store_fill(200);
  if (argc > 1) ((void (*)())dlsym(dlopen(argv[1], RTLD_NOW), "plugin_main"))();
  pthread_t clerks[2];
  for (pthread_t &id : clerks) pthread_create(&id, nullptr, clerk, nullptr);
  for (pthread_t &id : clerks) pthread_join(id, nullptr);
  if (argc > 2) usleep(1100000);
  free(archive);
  return 0;
}
