// A service whose peak, live bytes and growth are known. It runs for about 0.4 s.
//
//   function      allocates              at the peak   at exit
//   load_table    1 x 1,048,576          1,048,576     1,048,576   large, and never freed
//   spare_buffer  1 x 262,144            262,144       262,144     large, and never touched
//   build_index   2,000 x 1,500          3,000,000     0           the peak
//   remember      400 x 1,000            100,000       400,000     grows
//   respond       4,000 x 256            0             0           churn
//   open_pool     8 x 4,096              32,768        0           steady
//
// So the peak is 4,443,488 bytes, and 1,710,720 bytes are live at exit.
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))
enum { REQUESTS = 400, INDEX_AT = 100, ENTRIES = 2000, CONNECTIONS = 8 };

static volatile char *table, *volatile spare, *memory[REQUESTS], *pool[CONNECTIONS];

APART void load_table(void) {
  table = malloc(1 << 20);
  for (int at = 0; at < 1 << 20; at += 64) table[at] = 1;
}

APART void spare_buffer(void) { spare = malloc(1 << 18); }

APART void open_pool(void) {
#pragma nounroll
  for (int number = 0; number < CONNECTIONS; number++) *(pool[number] = malloc(4096)) = 1;
}

APART void build_index(void) {
  static volatile char *entries[ENTRIES];
#pragma nounroll
  for (int number = 0; number < ENTRIES; number++) *(entries[number] = malloc(1500)) = 1;
  usleep(30000);
  for (int number = 0; number < ENTRIES; number++) free((void *)entries[number]);
}

APART void remember(int request) { *(memory[request] = malloc(1000)) = 1; }

APART void respond(void) {
#pragma nounroll
  for (int part = 0; part < 10; part++) {
    volatile char *text = malloc(256);
    text[0] = table[part];
    free((void *)text);
  }
}

int main(void) {
  load_table();
  spare_buffer();
  open_pool();
  for (int request = 0; request < REQUESTS; request++) {
    if (request == INDEX_AT) build_index();
    remember(request);
    respond();
    usleep(900);
  }
  for (int number = 0; number < CONNECTIONS; number++) free((void *)pool[number]);
}
