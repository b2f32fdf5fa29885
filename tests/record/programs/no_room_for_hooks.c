// Linked with the function below in the place of the one that installs hooks.
#include <stdlib.h>

int refuse_hooks(void) { return 0; }

int main(void) {
  void *volatile block = malloc(100);
  return !block;
}
