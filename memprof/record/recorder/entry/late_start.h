// An instrumented program that was started without the recorder loads its own copy, after libc.
#pragma once

// Redirects calls to all that the recorder exports, as if it had been preloaded.
void take_over_exports(void);
