#include "entry/start.h"

#include "accesses/counting.h"
#include "entry/array_new.h"
#include "entry/calls.h"
#include "entry/endings.h"
#include "entry/extensions.h"
#include "entry/late_start.h"
#include "entry/sanitizers.h"
#include "system/divert.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct allocator next;
struct range allocator_code, recorder_code;

static bool has_started;

// In the order of `struct allocator`.
static struct diversion standard[] = {
    {.name = "malloc"},         {.name = "calloc"},
    {.name = "realloc"},        {.name = "free"},
    {.name = "memalign"},       {.name = "aligned_alloc"},
    {.name = "posix_memalign"}, {.name = "valloc"},
    {.name = "pvalloc"},        {.name = "malloc_usable_size"},
};

static void find_allocator(void) {
  for (size_t at = 0; !has_started && at < COUNT_OF(standard); at++)
    ((void **)&next)[at] = next_definition(standard[at].name);
}

// A plug-in that is opened with RTLD_DEEPBIND looks in the allocator before it looks here.
static void divert_allocator(void) {
  const loaded_module *own = own_module();
  const loaded_module *allocator = module_defining(first_library(), "malloc");
  for (size_t at = 0; at < COUNT_OF(standard); at++)
    standard[at].wrapper = address_in(own, standard[at].name);
  divert_lookups(allocator, standard, COUNT_OF(standard));
  if (allocator == c_library()) return;
  allocator_code = module_around(allocator->l_ld);
  recorder_code = module_around(own->l_ld);
  divert_extensions(allocator, next.free);
}

static void start(char **environment) {
  find_allocator();
  has_started = true;
  STORE(process.mode, PASSING);
  if (getauxval(AT_SECURE)) return; // the environment must not choose a setuid program's files
  SYSTEM(madvise, &process, sizeof process, MADV_WIPEONFORK);
  start_system();
  start_images();
  start_rules();
  read_options(environment);
  apply_built_in_options(environment);
  if (install_sanitizer_hooks()) {
    begin_recording(HOOKED, HAS_SANITIZER);
    start_counting_with_llvm();
    return;
  }
  bool is_bypassed =
      find_symbol(first_module(), "malloc") ||
      (!is_loaded_late() && module_defining(first_module(), "malloc") != own_module());
  if (is_loaded_late()) {
    has_unpadded_blocks = true;
    take_over_exports();
  }
  divert_allocator();
  divert_array_new();
  begin_recording(options.sample_size ? SAMPLING : RECORDING, is_bypassed ? HAS_OWN_ALLOCATOR : 0);
  start_counting();
}

enum mode start_recorder(void) {
  if (has_started) return begin_in_child();
  if (!environ) { // libc is not initialized yet
    find_allocator();
    return PASSING;
  }
  start(environ);
  return process.mode;
}

// Before Linux 4.14, the kernel has not zeroed the page.
static void after_fork_in_child(void) {
  if (process.pid && process.pid != (u64)SYSTEM(getpid)) process = (struct process){0};
  begin_in_child();
}

__attribute__((constructor)) static void construct(int count, char **words, char **environment) {
  (void)count;
  (void)words;
  if (!has_started) start(environment);
  // These may allocate, and sanitizers replace them, so libc's own are called.
  int (*at_fork)(void (*)(void), void (*)(void), void (*)(void), void *) =
      address_in(c_library(), "__register_atfork");
  set_busy(true);
  if (at_fork) at_fork(NULL, NULL, after_fork_in_child, NULL);
  watch_endings();
  set_busy(false);
}
