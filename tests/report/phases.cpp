// A plain program with phases, holders, a mapping and a second process.
// With the argument "lose", it also loses a `free`, and makes more short-lived blocks.
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

struct Order {
  long id;
  char *note;
};
struct Shop {
  Order *orders[100];
  char *banner;
};
Shop g_shop;
static void *volatile last;

KEPT static char *filled(void *block, size_t size) {
  return static_cast<char *>(memset(block, 1, size));
}

KEPT void stock() {
  for (long id = 0; id < 100; id++) {
    Order *order = new Order;
    order->note = filled(malloc(3000), 3000);
    g_shop.orders[id] = order;
  }
  g_shop.banner = filled(malloc(50000), 50000);
}

// One function whose two lines are live at different times.
KEPT void work(bool is_early) {
  char *block;
  if (is_early)
    block = filled(malloc(200000), 200000);
  else
    block = filled(calloc(1, 8000000), 8000000);
  usleep(is_early ? 300000 : 1000);
  free(last = block);
}
KEPT void warm_up() { work(true); }
KEPT void crunch() { work(false); }

KEPT void map_table() {
  filled(mmap(nullptr, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4 << 20);
}

KEPT void handle(bool loses) {
  last = filled(malloc(700), 700);
  if (!loses) free(last);
  last = nullptr;
}

KEPT void scratch(int count) {
  while (count--) free(last = malloc(1000));
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "child")) {
    scratch(7);
    return 0;
  }
  bool loses = argc > 1;
  stock();
  map_table();
  warm_up();
  crunch();
  scratch(loses ? 3000 : 1000);
  for (int i = 0; i < 10; i++) handle(loses);
  usleep(100000);
  if (!fork()) _exit(execl("./helper", "helper", "child", nullptr));
  wait(nullptr);
}
