// Turns the recording into one dump of LLVM's raw format, which schemas/raw.py declares.
//
// A copy of the recording follows the dump's stacks. LLVM goes by the header's offsets and never
// sees it, and memprof finds the peak, the timeline and the exact counts there.
#pragma once
#include "system/base.h"

// Returns false if it could not be written, or would be longer than `most_bytes`.
bool write_dump(long file, u64 version, u64 most_bytes);
