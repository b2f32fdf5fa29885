// Look up dynamic symbols. Unlike dlsym, this allocates nothing, takes no lock, and leaves the
// state of dlerror alone. Walk the list of modules only while the process starts.
#pragma once
#include "system/base.h"

#include <link.h>

typedef struct link_map loaded_module;

loaded_module *first_module(void); // the program
loaded_module *own_module(void);
loaded_module *c_library(void);

u64 dynamic_value(const loaded_module *module, i64 tag);   // 0 if it has no such entry
void *dynamic_table(const loaded_module *module, i64 tag); // for entries that hold an address

// The default version of a symbol that the module defines, or null.
Elf64_Sym *find_symbol(const loaded_module *module, const char *name);
void *address_in(const loaded_module *module, const char *name); // null if `module` is

// The first module from `first` on that defines the symbol, or null.
loaded_module *module_defining(loaded_module *first, const char *name);

// The definition that the program would have got without the recorder, or null.
void *next_definition(const char *name);
// Makes `next_definition` go on giving this answer after the function has been diverted.
enum { MOST_KEPT = 256 };
void keep_definition(const char *name);

// Whether the recorder comes after libc, as when an instrumented program loads its own copy.
bool is_loaded_late(void);
// The first library whose functions the recorder stands in front of.
loaded_module *first_library(void);
