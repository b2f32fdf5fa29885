// Stands in for LLVM's MemProf runtime, in each instrumented program and shared library.
//
// It defines only what clang's instrumentation calls, and no allocator. It hands the counting to
// the recorder: the one that is preloaded, or else the copy that RECORDER_PATH embeds here.
#include <dlfcn.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "accesses/instrumented.h"

// Weak, so that the object may be linked twice, or with LLVM's runtime. Protected, so that each
// module uses its own, while a library that was linked without the flags finds the program's.
#define PUBLIC __attribute__((weak, visibility("protected")))
#define OPTIONAL __attribute__((weak, visibility("default")))
#define TEXT(value) #value
#define TEXT_OF(macro) TEXT(macro)

#pragma weak dlopen // a static program has no loader, and must not get one from here
#pragma weak dlsym
#pragma weak dlerror

OPTIONAL extern const bool __memprof_histogram;
OPTIONAL extern const char __memprof_profile_filename[];
OPTIONAL extern const char __memprof_default_options_str[];
OPTIONAL const char *__memprof_default_options(void);

__attribute__((used)) static const struct instrumented_module this_module = {
    COUNTS_FIELDS, &__memprof_histogram, __memprof_profile_filename, __memprof_default_options_str,
    __memprof_default_options};

__asm__(".pushsection .note.memprof, \"a\", @note\n"
        ".balign 4\n"
        ".long 8, 4, " TEXT_OF(
            MODULE_NOTE_TYPE) "\n"
                              ".asciz \"" MODULE_NOTE_NAME "\"\n"
                              ".long this_module - .\n"
                              ".popsection\n"
                              ".pushsection .rodata.memprof_recorder, \"a\", @progbits\n"
                              "memprof_recorder: .incbin \"" RECORDER_PATH "\"\n"
                              "memprof_recorder_end:\n"
                              ".popsection\n");
__attribute__((visibility("hidden"))) extern const char memprof_recorder[], memprof_recorder_end[];

static void ignore_access(uint64_t address) { (void)address; }
static void ignore_range(uint64_t address, uint64_t size) { (void)address, (void)size; }
static int refuse_dump(void) { return 1; }

static struct access_counter counter = {0, ignore_access, ignore_access, ignore_range, refuse_dump};
static uint64_t shadow;
PUBLIC extern uint64_t __memprof_shadow_memory_dynamic_address __attribute__((alias("shadow")));

#define SAY(text) SYSTEM(write, 2, "memprof: " text "\n", sizeof("memprof: " text))

// The loader calls this while it relocates the module, before any code of the program. An
// instrumented operator new may be called by a library's constructor, long before our own.
static void after_relocation(void) {}
__attribute__((used)) static void (*prepare_shadow(void))(void) {
  shadow = reserve_shadow();
  if (shadow) return after_relocation;
  SAY("an instrumented program needs 16 TiB of address space, and cannot map it; lift `ulimit -v` "
      "or vm.overcommit_memory=2, or record a build without `memprof flags`");
  SYSTEM(exit_group, 127);
  __builtin_unreachable();
}
// The attribute `ifunc` makes a global symbol in some compilers.
__asm__(".type memprof_relocated, @gnu_indirect_function\n"
        ".set memprof_relocated, prepare_shadow\n");
__attribute__((visibility("hidden"))) void memprof_relocated(void);

static void *find(const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  if (!found) dlerror(); // NOLINT(concurrency-mt-unsafe): or the program would get this error
  return found;
}

static bool load_embedded_recorder(void) {
  const unsigned close_on_exec = 1;
  char path[64];
  long file = SYSTEM(memfd_create, "libmemprof-recorder.so", close_on_exec);
  long size = (long)memprof_recorder_end - (long)memprof_recorder;
  if (file < 0) return false;
  // A debugger reads the path again later, and must not find another file of the program's there.
  long seldom_used = SYSTEM(fcntl, file, F_DUPFD_CLOEXEC, 250);
  if (seldom_used >= 0) {
    SYSTEM(close, file);
    file = seldom_used;
  }
  struct rlimit longest = {RLIM_INFINITY, RLIM_INFINITY}; // a longer write would get a SIGXFSZ
  SYSTEM(prlimit64, 0, RLIMIT_FSIZE, NULL, &longest);
  // The loader knows a library by its path, so this one is spelt as no program would spell it.
  (void)snprintf(path, sizeof path, "/proc/%ld/fd/./%ld", SYSTEM(getpid), file);
  bool is_loaded = (rlim_t)size <= longest.rlim_cur &&
                   SYSTEM(write, file, memprof_recorder, size) == size &&
                   dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  SYSTEM(close, file);
  return is_loaded;
}

// The program has LLVM's runtime, and this module is a library of it.
static bool attach_to_llvm(void) {
  if (!find("__sanitizer_install_malloc_and_free_hooks")) return false;
  void (*start_theirs)(void) = find("__memprof_init");
  const uint64_t *their_shadow = find("__memprof_shadow_memory_dynamic_address");
  if (!start_theirs || !their_shadow) return false;
  start_theirs();
  shadow = *their_shadow;
  void *load = find(COUNTS_FIELDS ? "__memprof_hist_load" : "__memprof_load");
  void *dump = find("__memprof_profile_dump");
  if (load && their_shadow != &shadow) counter.load = counter.store = load;
  if (dump && their_shadow != &shadow) counter.dump = dump;
  return true;
}

// NOLINTBEGIN(misc-use-internal-linkage): the compiler declares these
// Each instrumented source file has a constructor that calls this.
PUBLIC void __memprof_init(void) {
  static bool has_started;
  if (has_started) return;
  has_started = true;
  memprof_relocated(); // keeps the relocation that calls prepare_shadow
  if (!dlopen || !dlsym || !dlerror || !find("malloc")) {
    SAY("a statically linked program cannot be recorded");
    return;
  }
  // A lookup that fails allocates, which must not be recorded. So the recorder's comes first.
  attach_function *attach = find(ATTACH_FUNCTION);
  if (!attach && attach_to_llvm()) return;
  if (!attach && load_embedded_recorder()) attach = find(ATTACH_FUNCTION);
  if (!attach) {
    SAY("this program writes no profile, as it cannot load its recorder (no /proc, or `ulimit "
        "-f`); "
        "start it with `memprof run`");
    return;
  }
  const struct access_counter *attached = attach();
  if (attached) {
    counter = *attached;
    shadow = counter.shadow;
  } else {
    attach_to_llvm();
  }
}

// A module may be linked with the flags, and have no instrumented source file.
__attribute__((constructor(101))) static void start(void) { __memprof_init(); }

PUBLIC void __memprof_version_mismatch_check_v1(void) {}

// The recorder counts these wherever they are called from.
PUBLIC void *__memprof_memcpy(void *to, const void *from, size_t size) {
  return memcpy(to, from, size);
}
PUBLIC void *__memprof_memmove(void *to, const void *from, size_t size) {
  return memmove(to, from, size);
}
PUBLIC void *__memprof_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }

// These are jumps, so the recorder sees the instrumented code as its caller.
PUBLIC void __memprof_load(uint64_t address) { counter.load(address); }
PUBLIC void __memprof_store(uint64_t address) { counter.store(address); }
PUBLIC void __memprof_hist_load(uint64_t address) { counter.load(address); }
PUBLIC void __memprof_hist_store(uint64_t address) { counter.store(address); }

// From <sanitizer/memprof_interface.h>.
PUBLIC void __memprof_record_access(uint64_t address) { counter.load(address); }
PUBLIC void __memprof_record_access_range(uint64_t address, uint64_t size) {
  counter.range(address, size);
}
PUBLIC void __memprof_print_accumulated_stats(void) {}
PUBLIC void __memprof_profile_close(void) {}
PUBLIC int __memprof_profile_dump(void) { return counter.dump(); }
// NOLINTEND(misc-use-internal-linkage)
