// A program to gate. Each macro in capitals is a refactoring or a regression.
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#ifndef ORDER
#define ORDER 1000
#endif
#ifdef RENAMED
#define load_orders read_purchases
#define load_items read_goods
#define load_all read_all
#endif

void *volatile pages[2000], *volatile orders[100], *volatile items[100], *volatile notes[50];
void *volatile kept, *volatile scratch;

APART void *xmalloc(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}

APART void add_note(int i) { notes[i] = xmalloc(300); } // note

APART void load_items(void) {
  for (int i = 0; i < 100; i++) items[i] = xmalloc(1100);
  for (int i = 0; i < 25; i++) add_note(i);
}

#ifdef EXTRACTED
APART void new_order(int i) { orders[i] = xmalloc(ORDER); } // extracted order
#endif

// The orders are a three hundredth of this function's bytes.
APART void load_orders(void) {
  for (int i = 0; i < 2000; i++) pages[i] = xmalloc(16384);
#ifdef EXTRACTED
  for (int i = 0; i < 100; i++) new_order(i);
#else
  for (int i = 0; i < 100; i++) orders[i] = xmalloc(ORDER); // order
#endif
#ifdef INLINED
  for (int i = 25; i < 50; i++) notes[i] = xmalloc(300);
#else
  for (int i = 25; i < 50; i++) add_note(i);
#endif
}

APART void load_all(void) {
  load_items();
  load_orders();
  kept = 0;
}

APART void prepare(void) {
  scratch = xmalloc(1 << 20); // scratch
#ifndef KEPT
  free(scratch);
  scratch = 0;
#endif
  FILE *settings = fopen("/dev/null", "r"); // settings
#ifndef UNCLOSED
  fclose(settings);
#endif
  for (int i = 0; i < 8; i++) {
    kept = xmalloc(200); // message
#ifndef LEAKED
    free(kept);
#endif
  }
#ifdef ADDED
  kept = xmalloc(50000); // added
  free(kept);
#endif
}

int main(void) {
  prepare();
  load_all();
  free(scratch);
  for (int i = 0; i < 2000; i++) free(pages[i]);
  for (int i = 0; i < 100; i++) free(orders[i]), free(items[i]);
  for (int i = 0; i < 50; i++) free(notes[i]);
  puts("done");
}
