// Parses a file with cJSON.
#include <stdio.h>
#include <stdlib.h>

#include "cJSON.h"

int main(int argc, char **argv) {
  FILE *file = fopen(argv[1], "r");
  fseek(file, 0, SEEK_END);
  size_t size = ftell(file);
  rewind(file);
  char *text = malloc(size);
  cJSON *document = cJSON_ParseWithLength(text, fread(text, 1, size, file));
  int is_parsed = cJSON_GetArraySize(document) > 0;
  cJSON_Delete(document);
  return !is_parsed;
}
