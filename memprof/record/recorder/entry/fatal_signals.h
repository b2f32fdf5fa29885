// Finish the recording before a signal ends an instrumented process, because the access counts of
// its live blocks die with it. Other processes get no handler. Where the library was
// preloaded by hand, SIGURG makes such a process write its raw file and go on.
//
// The handler stands only where the program has none, and the program sees SIG_DFL in its place.
#pragma once

void watch_fatal_signals(void);

// The program runs on while a signal is handled, and must not get to exit as if none had come.
void die_if_signalled(void);
