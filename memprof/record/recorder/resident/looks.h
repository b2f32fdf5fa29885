// Look at the pages of this process, and write what its resident memory consists of to the file.
#pragma once
#include "blocks/block_map.h"

void begin_looks(void); // once the process has its file

enum look_kind { ROUTINE_LOOK, PEAK_LOOK, FINAL_LOOK };

// A look is kept in detail as the latest one, and a PEAK_LOOK also as the largest. `leaving` is a
// block that has left the map and is still to be freed, or null. The caller keeps other looks out,
// and is in no lane.
void look_at_pages(enum look_kind kind, const struct block *leaving);
