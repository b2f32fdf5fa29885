// The sums of the cells of a context's blocks.
#pragma once
#include "file/memory.h"
#include "system/machine.h"

enum { MOST_USE_CELLS = 1 << 21 }; // of a longer block, only the accesses are counted

// Each mask has a bit for each byte of the cell.
struct cell_use {
  u64 value; // stays in the process: the file gets only whether values were equal
  u8 has_value, varied;
  u8 read, written, unseen;
};

struct histogram {
  u64 length, capacity; // in cells
  u64 *counts;
  struct cell_use *uses;
};

HOT bool is_used(const struct cell_use *use) {
  return use->has_value | use->read | use->written | use->unseen;
}

HOT void add_use(struct cell_use *sum, const struct cell_use *use) {
  sum->varied |=
      use->varied | (nonzero_bytes(sum->value ^ use->value) & sum->has_value & use->has_value);
  sum->value ^= (sum->value ^ use->value) & bits_of_bytes(use->has_value & ~sum->has_value);
  sum->has_value |= use->has_value;
  sum->read |= use->read;
  sum->written |= use->written;
  sum->unseen |= use->unseen;
}

bool lengthen_histogram(struct histogram *histogram, u64 cells, struct arena *arena);
void add_histogram(struct histogram *sum, const struct histogram *other); // it has room
void clear_histogram(struct histogram *histogram);
