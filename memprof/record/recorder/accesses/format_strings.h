// Finds the strings among the arguments of printf.
#pragma once
#include <stdarg.h>
#include <stddef.h>

// Calls `visit` for each %s that is not null, with the most bytes that it prints. Stops at what it
// does not know, such as a numbered argument.
void for_each_printed_string(const char *format, va_list arguments,
                             void (*visit)(const char *string, size_t most));
