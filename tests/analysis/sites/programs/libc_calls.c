// Each function leaks a block that the C library, or a copying helper, has allocated for it.
#define _GNU_SOURCE
#include <dirent.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noinline))
void *volatile block;

FUNCTION char *xstrdup(const char *text) {
  char *copy = malloc(strlen(text) + 1);
  if (!copy) abort();
  return strcpy(copy, text);
}

FUNCTION char *xasprintf(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) abort();
  va_end(arguments);
  return text;
}

FUNCTION void copies(const char *text) { block = strdup(text); }
FUNCTION void copies_by_helper(const char *text) { block = xstrdup(text); }
FUNCTION void formats(const char *text) { block = xasprintf("%s!", text); }
FUNCTION void resolves(const char *path) { block = realpath(path, NULL); }
FUNCTION void lists(const char *path) { block = opendir(path); }

FUNCTION void reads(FILE *file) {
  char *line = NULL;
  size_t size = 0;
  if (getline(&line, &size, file) < 0) abort();
}

FUNCTION void prints(void) {
  puts("done");
  block = NULL;
}

int main(int count, char **words) {
  if (count > 1) {
    copies(words[1]);
    copies_by_helper(words[1]);
    formats(words[1]);
    resolves(words[1]);
    lists(words[1]);
    FILE *file = fopen("/proc/self/status", "r");
    reads(file);
    fclose(file);
  } else {
    block = getpwuid(0); // the C library keeps these blocks for itself
  }
  prints();
}
