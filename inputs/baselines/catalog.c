// Uses what LLVM's runtime handled in its own way: threads, stdio, strdup and empty requests.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#ifndef TITLE
#define TITLE 400
#endif

static void *volatile titles[200], *volatile kept;

APART static void *xmalloc(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}

APART static void *load_titles(void *unused) {
  for (int i = 0; i < 200; i++) titles[i] = xmalloc(TITLE);
  return unused;
}

APART static void load_blanks(void) {
  for (int i = 0; i < 100; i++) free(kept = malloc(0));
}

static int by_text(const void *one, const void *other) {
  return strcmp(*(char *const *)one, *(char *const *)other);
}

APART static void sort_names(void) {
  char *names[300];
  for (int i = 0; i < 300; i++)
    if (i % 2 ? !(names[i] = strdup("odd")) : asprintf(&names[i], "name %d", i) < 0) abort();
  qsort(names, 300, sizeof *names, by_text);
  for (int i = 0; i < 300; i++) free(names[i]);
}

APART static void read_settings(void) {
  char text[] = "first\nsecond\n", *line = 0;
  size_t room = 0;
  FILE *file = fmemopen(text, strlen(text), "r");
  while (getline(&line, &room, file) > 0) fputs(line, stdout);
  fclose(file);
  free(line);
}

int main(void) {
  pthread_t thread;
  kept = xmalloc(1 << 20);
  void *table = kept;
  pthread_create(&thread, 0, load_titles, 0);
  pthread_join(thread, 0);
  load_blanks();
  sort_names();
  read_settings();
  for (int i = 0; i < 200; i++) free(titles[i]);
  kept = table;
}
