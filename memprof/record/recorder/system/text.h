// Strings and paths, without libc.
#pragma once
#include "system/base.h"

enum { LONGEST_PATH = 4096 };

// Too large for a fiber's stack, so keep one in static memory.
struct path {
  char text[LONGEST_PATH + 64];
};

struct digits {
  char text[24];
};

const char *decimal(struct digits *room, u64 number);
size_t text_length(const char *text);
bool is_same_text(const char *one, const char *other);
const char *after_prefix(const char *text, const char *prefix); // null if it does not start so
void set_text(struct path *path, const char *text);
void add_text(struct path *path, const char *text);
void add_number(struct path *path, u64 number);
