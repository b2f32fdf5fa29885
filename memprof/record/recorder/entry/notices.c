// Wrappers of the calls that change what the recorder may do or assume.
#include "stacks/modules.h"
#include "system/symbols.h"
#include "system/system.h"

#include <sys/prctl.h>

EXPORTED int dlclose(void *library) {
  static int (*real)(void *);
  if (!real) real = next_definition("dlclose");
  int status = real(library);
  __atomic_fetch_add(&unload_count, 1, __ATOMIC_RELEASE);
  return status;
}

// An unprivileged program must make the first of these requests before it can set a seccomp filter.
// prctl's real prototype is variadic, which x86-64 passes in the same registers.
// NOLINTNEXTLINE(misc-use-internal-linkage): it is exported under the other name
EXPORTED int sandbox_prctl(int option, u64 a, u64 b, u64 c, u64 d) __asm__("prctl");
int sandbox_prctl(int option, u64 a, u64 b, u64 c, u64 d) {
  static int (*real)(int, ...);
  if (!real) real = next_definition("prctl");
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) os.is_sandboxed = true;
  return real(option, a, b, c, d);
}
