#include "accesses.h"

size_t block_padding;
bool counts_accesses;

void start_accesses(void) {}

void begin_accesses(void) {}

void clear_accesses(const struct block *block) { (void)block; }

void tally_accesses(struct lane *lane, struct tally *tally, const struct block *block) {
  (void)lane;
  (void)tally;
  (void)block;
}
