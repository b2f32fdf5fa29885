#include "endings.h"

#include "recording.h"
#include "symbols.h"

#include <stdlib.h>
#include <unistd.h>

static void (*next_exit)(int);

static void on_exiting(int status, void *unused) {
  (void)unused;
  finish_recording(EXIT, (u8)status);
}

// It is registered before the loader's handler, so it runs after all destructors.
void watch_endings(void) {
  int (*register_handler)(void (*)(int, void *), void *) = address_in(c_library(), "on_exit");
  next_exit = next_definition("_exit");
  if (register_handler) register_handler(on_exiting, NULL);
}

EXPORTED void _exit(int status) {
  finish_recording(EXIT, (u8)status);
  if (next_exit) next_exit(status);
  for (;;) SYSTEM(exit_group, status);
}

EXPORTED void _Exit(int status) { _exit(status); }
