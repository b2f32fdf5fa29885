#include "entry/sanitizers.h"

#include "accesses/counting.h"
#include "entry/calls.h"
#include "system/symbols.h"

#include <unistd.h>

typedef void allocation_hook(void *block, size_t size);
typedef void free_hook(void *block);

static const loaded_module *runtime;

// The hooks report a realloc as an allocation and then a free. The allocation is recognized by
// the runtime's frames on its stack, and held back, so that both count as one step.
static bool has_learned;
static u32 resize_path;
static PER_THREAD bool is_learning;
static PER_THREAD struct {
  void *block;
  size_t size;
  struct origin origin;
} resized;

// The runtime calls the hooks outside its locks, so they may allocate.
static void learn_resize_path(void) {
  void *(*allocate)(size_t) = address_in(runtime, "malloc");
  void *(*resize)(void *, size_t) = address_in(runtime, "realloc");
  void (*release)(void *) = address_in(runtime, "free");
  if (!allocate || !resize || !release) return;
  void *block = allocate(1);
  is_learning = true;
  block = resize(block, PAGE);
  is_learning = false;
  release(block);
}

// The runtime starts before libc sets `environ`, and what it allocates then is its own.
static bool is_hooked(void) {
  if (!has_learned && !environ) return false;
  return (LOAD(process.mode) ? process.mode : begin_in_child()) == HOOKED;
}

static void record_held_back(const struct block *old) {
  finish_resize(old, resized.origin, resized.origin.context ? resized.block : NULL, resized.size);
  resized.block = NULL;
}

static void on_allocation(void *block, size_t size) {
  struct frame caller = CALLER;
  if (is_learning) resize_path = origin_of(&caller).allocator_path;
  if (thread.is_busy || !is_hooked()) return;
  set_busy(true);
  if (!LOAD(has_learned) && !__atomic_exchange_n(&has_learned, true, __ATOMIC_ACQ_REL))
    learn_resize_path(), learn_llvm_counters();
  if (resized.block) record_held_back(&(struct block){0});
  resized.block = block;
  resized.size = size;
  resized.origin = origin_of(&caller);
  bool is_resize = resize_path && resized.origin.allocator_path == resize_path;
  if (options.sample_size && !is_chosen(size)) resized.origin.context = 0;
  if (!is_resize) {
    if (!options.sample_size) clear_stale_pointers(block, size);
    before_change(NULL, block);
    record_held_back(&(struct block){0});
  }
  set_busy(false);
}

static void on_free(void *block) {
  if (thread.is_busy || !is_hooked()) return;
  set_busy(true);
  if (resized.block) {
    struct block old = begin_resize(block);
    record_held_back(&old);
  } else {
    before_change(block, NULL);
    record_free(block);
  }
  set_busy(false);
}

bool install_sanitizer_hooks(void) {
  static const char name[] = "__sanitizer_install_malloc_and_free_hooks";
  // UBSan's runtime has the function too, but no allocator.
  runtime = module_defining(first_module(), "malloc");
  if (runtime && runtime == own_module()) runtime = module_defining(runtime->l_next, "malloc");
  int (*install)(allocation_hook *, free_hook *) = address_in(runtime, name);
  return install && install(on_allocation, on_free);
}

// ASan's shared runtime refuses to start unless the first library has its name. It starts before
// any constructor, so this runs as a resolver, while the loader relocates the recorder.
static void nothing(void) {}

__attribute__((used)) static void (*pass_for_asan(void))(void) {
  static char name[] = "memprof's recorder, in front of libasan.so";
  loaded_module *own = own_module();
  if (own && module_defining(own->l_next, "__asan_init")) own->l_name = name;
  return nothing;
}

void resolved_early(void) __attribute__((ifunc("pass_for_asan")));
__attribute__((used)) static void (*const keep_resolver)(void) = resolved_early;
