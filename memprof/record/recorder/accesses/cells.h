// Counts for each 8 bytes, in a program built with `memprof flags --fields`. Its code calls the
// recorder for each access, so a cell can also tell reads from writes, and follow its bytes'
// values.
#pragma once
#include "accesses/histograms.h"
#include "blocks/block_map.h"

bool start_cells(void); // once the process has its file
bool has_cells(void);
u64 address_of_chunks(void);

void count_load(u64 address);
void count_store(u64 address);
void count_cells_read(u64 address, u64 size);
void count_cells_written(u64 address, u64 size); // after the bytes have changed

// At a block's birth. Its first `copied` bytes come from the block that it replaces.
void clear_cells(const struct block *block, u64 copied);

struct block_use {
  u64 accesses;
  u64 spare; // bytes after the last one that was used
};

// Adds `weight` blocks like this one to a histogram that has room for it. For a block that is being
// freed, `readable_page` is null. For live ones it remembers the last page that could be read.
struct block_use add_cells(struct histogram *histogram, const struct block *block, u64 weight,
                           u64 *readable_page);

// Whether the contents of all this context's blocks were followed.
bool is_watched(u32 context);

bool is_cell_used(u64 address);
