#include "system/text.h"

#include "system/machine.h"

// The compiler emits calls of these two. They are hidden, so the recorder never reaches a
// sanitizer's or a program's version.
void *memcpy(void *to, const void *from, size_t size) {
  copy_bytes(to, from, size);
  return to;
}

void *memset(void *to, int byte, size_t size) {
  fill_bytes(to, byte, size);
  return to;
}

size_t text_length(const char *text) {
  size_t length = 0;
  for (; text[length]; length++) COMPILER_BARRIER(); // or the loop becomes a call of strlen
  return length;
}

const char *after_prefix(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

bool is_same_text(const char *one, const char *other) {
  const char *rest = after_prefix(one, other);
  return rest && !*rest;
}

void set_text(struct path *path, const char *text) {
  path->text[0] = '\0';
  add_text(path, text);
}

void add_text(struct path *path, const char *text) {
  size_t at = text_length(path->text);
  while (*text && at < sizeof path->text - 1) path->text[at++] = *text++;
  path->text[at] = '\0';
}

const char *decimal(struct digits *room, u64 number) {
  char *first = &room->text[sizeof room->text - 1];
  *first = '\0';
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  return first;
}

void add_number(struct path *path, u64 number) {
  struct digits digits;
  add_text(path, decimal(&digits, number));
}
