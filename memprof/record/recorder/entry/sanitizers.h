// A sanitizer's runtime, such as ASan's or LLVM's MemProf, is the program's allocator and cannot be
// wrapped. It reports each block through its public hooks.
#pragma once
#include "system/base.h"

bool install_sanitizer_hooks(void); // false if the process has no such runtime
