// Redirect calls of a library's functions to wrappers, while the process starts.
//
// Exporting a wrapper would change programs that test whether the function exists, or that define
// it in a plug-in. Diverting takes effect only where the library is really loaded.
#pragma once
#include "system/symbols.h"

struct diversion {
  const char *name;
  void *wrapper;
  void *original; // set by `divert_lookups`; null if the module has no such function
};

// Makes every later lookup in this module find the wrappers: lazy binding, dlopen and dlsym.
void divert_lookups(const loaded_module *module, struct diversion *list, size_t count);

// Also redirects the references that the loader has already bound, except the recorder's own.
void divert(const loaded_module *module, struct diversion *list, size_t count);
