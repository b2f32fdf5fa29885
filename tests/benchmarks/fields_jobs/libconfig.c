// Parses a file with libconfig.
#include "libconfig.h"

int main(int argc, char **argv) {
  config_t config;
  config_init(&config);
  int is_parsed = config_read_file(&config, argv[1]);
  config_destroy(&config);
  return !is_parsed;
}
