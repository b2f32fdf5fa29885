#pragma once
#include "system/symbols.h"

// The major version of the clang that compiled a module, from its file. 0 if that does not say.
u64 clang_release_of(const loaded_module *module);
