// Adds to the recording what only a look at the live blocks can tell. It may be done many times.
#pragma once
#include "system/base.h"

// The calling thread holds no lane. After the last time, nothing more is recorded.
void write_live_figures(u64 now, bool is_last);

// __memprof_profile_dump(): writes the raw file and goes on recording. Returns 0 on success.
int dump_now(void);
