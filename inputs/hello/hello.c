// The README's first profile: one line allocates, so that the YAML fits on a page or two.
#include <stdlib.h>

int main(void) {
  for (int count = 1; count <= 3; count++) {
    volatile long *numbers = malloc(100 * count * sizeof(long));
    for (int index = 0; index < 100 * count; index++) numbers[index] = index;
    free((void *)numbers);
  }
}
