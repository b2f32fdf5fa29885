// The entry points that jemalloc, tcmalloc and mimalloc have beside the standard ones. Their
// operator new is among them, as it does not call malloc.
#pragma once
#include "system/symbols.h"

void divert_extensions(const loaded_module *allocator, void (*free)(void *));
