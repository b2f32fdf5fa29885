// Each function allocates one block, and accesses it as often as its name says.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void

void *volatile kept;
volatile size_t eighty = 80;
volatile long sink;

#define words(size) ((volatile long *)(kept = malloc(size)))

SITE untouched_0(void) { free((void *)words(200)); }

SITE often_100001(void) {
  volatile long *block = words(24);
  block[0] = 1;
  for (int i = 0; i < 100000; i++) block[2] = i;
  free((void *)block);
}

// It gets the address of the last one, and must not get its count.
SITE successor_1(void) {
  volatile long *block = words(24);
  block[1] = 1;
  free((void *)block);
}

SITE idle_neighbour_0(void) { kept = malloc(8); }

SITE busy_neighbour_500(void) {
  volatile long *block = words(8);
  idle_neighbour_0();
  for (int i = 0; i < 500; i++) *block = i;
}

SITE large_live_3(void) {
  volatile long *block = words(8 << 20);
  block[0] = block[1 << 19] = block[(1 << 20) - 1] = 1;
}

SITE filled_10(void) { free(memset(kept = malloc(80), 1, eighty)); }

SITE zeroed_0(void) { free(kept = calloc(1, 80)); }

SITE string_20(void) { // 10 words are written, and 10 are read
  char *block = kept = malloc(80);
  snprintf(block, eighty, "%079d", 7);
  sink = (long)strlen(block);
  free(block);
}

SITE printed_12(void) {
  char *block = memset(kept = malloc(80), 'x', eighty), out[64];
  sink = snprintf(out, sizeof out, "%d %f %.*s", 1, 2.0, 16, block);
  free(block);
}

SITE transferred_20(void) {
  char *block = kept = malloc(80);
  int file = open("/dev/zero", O_RDWR);
  sink = read(file, block, eighty) + write(file, block, eighty);
  free(block);
}

SITE regrown_3(volatile long *block) {
  block = kept = realloc((void *)block, 4000);
  block[0] = block[1] = block[499] = 1;
  free((void *)block);
}

SITE outgrown_2(void) {
  volatile long *block = words(16);
  block[0] = block[1] = 1;
  regrown_3(block);
}

int main(void) {
  untouched_0();
  often_100001();
  successor_1();
  busy_neighbour_500();
  large_live_3();
  filled_10();
  zeroed_0();
  string_20();
  printed_12();
  transferred_20();
  outgrown_2();
}
