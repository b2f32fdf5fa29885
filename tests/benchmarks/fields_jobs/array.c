// One array of 256 MiB, of which every item has a field that is used and some that are not.
#include <stdlib.h>

struct Cell { char tag; double weight; long spare[2]; };

int main(void) {
  size_t count = (256 << 20) / sizeof(struct Cell);
  volatile struct Cell *cells = malloc(count * sizeof(struct Cell));
  for (size_t n = 0; n < count; ++n) cells[n].weight = n;
  free((void *)cells);
}
