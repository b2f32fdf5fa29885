// Writes LLVM's raw profile, for an instrumented program that was started by hand.
#pragma once
#include "system/symbols.h"

// Asks for a raw file, of the version that the llvm-profdata of this module's clang reads.
void choose_raw_version(const loaded_module *module);

// Writes the file if one was asked for, or replaces it. The lanes are paused, and the figures of
// the live blocks are in the recording. Returns false, after a message, if that fails.
bool write_raw_file(void);
