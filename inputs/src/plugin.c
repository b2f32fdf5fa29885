// The plug-in of shop.cpp: 7 blocks of 900 bytes.
#include <stdlib.h>

void plugin_main(void) {
#pragma nounroll
  for (int i = 0; i < 7; i++) {
    volatile char *block = malloc(900);
    block[0] = 1;
    free((void *)block);
  }
}
