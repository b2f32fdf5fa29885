#include "entry/endings.h"

#include "entry/fatal_signals.h"
#include "entry/recording.h"
#include "scan/scanning.h"
#include "system/libc.h"
#include "system/symbols.h"

HOT void end_by_exit(int status) {
  MARK_PROGRAM_STACK();
  die_if_signalled();
  finish_recording(EXIT, (u8)status);
  program_stack = 0;
}

static void on_exiting(int status, void *unused) {
  (void)unused;
  end_by_exit(status);
}

// glibc passes the status to these handlers too.
static void on_quick_exit(void *unused, int status) {
  (void)unused;
  end_by_exit(status);
}

static void before_fork(void) {
  if (os.is_sandboxed) set_flag(FORKED_IN_SANDBOX);
}

// The handlers are registered first, so they run last: after the program's, and all destructors.
void watch_endings(void) {
  int (*at_exit)(void (*)(int, void *), void *) = address_in(c_library(), "on_exit");
  int (*at_quick)(void (*)(void *, int), void *) = address_in(c_library(), "__cxa_at_quick_exit");
  int (*at_fork)(void (*)(void), void (*)(void), void (*)(void), void *) =
      address_in(c_library(), "__register_atfork");
  libc();
  if (at_fork) at_fork(before_fork, NULL, NULL, NULL);
  if (at_exit) at_exit(on_exiting, NULL);
  if (at_quick) at_quick(on_quick_exit, NULL);
  watch_fatal_signals();
}

EXPORTED void _exit(int status) {
  end_by_exit(status);
  libc()->_exit(status);
  __builtin_unreachable();
}

EXPORTED void _Exit(int status) { _exit(status); }

// The parent exits inside libc, and only the child returns.
EXPORTED int daemon(int keeps_folder, int keeps_streams) {
  expect_ending(EXIT, 0);
  int result = libc()->daemon(keeps_folder, keeps_streams);
  if (result) cancel_ending();
  return result;
}
