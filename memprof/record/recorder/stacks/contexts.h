// Give each distinct stack a number, and write it to the file.
#pragma once
#include "system/base.h"

enum { NO_CONTEXT = 0 };

void begin_contexts(void); // once the process has its file
u32 context_limit(void);   // all numbers so far are below this

// The pcs come innermost first. `scratch` has room for as many words. Returns NO_CONTEXT if the
// recording has stopped.
u32 number_stack(const u64 *pcs, u32 count, u64 *scratch);
