// Cold and busy memory through one function, at a lifetime threshold of 1 s.
// With the argument "brief", the session is short-lived, so two runs can disagree about it.
// The tests move lines by replacing the comments that say so.
#include <unistd.h>

#define KEEP __attribute__((noinline))

char *open_ledger();

// The optimizer must not see that a block is never read.
static inline __attribute__((always_inline)) char *keep(char *block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

KEEP char *make_buffer(unsigned long size) { return keep(new char[size]); }

// 40,000 bytes, cold.
KEEP char *load_archive() {
  // a line in the cold caller
  return keep(make_buffer(40000));
}

// 100 blocks of 256 bytes, busy.
KEEP void serve_requests() {
#pragma nounroll
  for (int i = 0; i < 100; i++) {
    char *buffer = make_buffer(256);
#pragma nounroll
    for (int at = 0; at < 256; at++) ((volatile char *)buffer)[at] = 1;
    delete[] buffer;
  }
}

static inline char *new_table() {
  // a line in the inlined allocator
  return keep(new char[20000]);
}

// 20,000 bytes, cold, from an inlined call.
KEEP char *build_table() { return keep(new_table()); }

// 10,000 bytes.
KEEP char *open_session() { return keep(new char[10000]); }

// a line between functions
int main(int argc, char **) {
  // a line in main
  char *archive = load_archive();
  char *table = build_table();
  char *ledger = open_ledger();
  char *session = open_session();
  if (argc > 1) {
    delete[] session;
    session = nullptr;
  }
  serve_requests();
  usleep(1100000);
  delete[] session;
  delete[] ledger;
  delete[] table;
  delete[] archive;
}
