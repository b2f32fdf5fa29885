// Counts what libc's string and I/O functions read and write. They are not instrumented, and
// without them a buffer that only they use would look cold.
#pragma once

// Redirects those functions to wrappers. Only an instrumented process pays for that.
void count_libc_accesses(void);
