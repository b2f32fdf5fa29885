#include "stacks/rules.h"

#include "system/symbols.h"
#include "system/text.h"

static struct range own_code;
static struct {
  u64 address;
  enum entry_point entry;
} allocator_functions[128];
static size_t allocator_count;

bool is_own_code(u64 pc) { return is_in_range(own_code, pc); }

void note_allocator_function(const void *function, enum entry_point entry) {
  if (!function || allocator_count == COUNT_OF(allocator_functions)) return;
  allocator_functions[allocator_count].address = (u64)function;
  allocator_functions[allocator_count++].entry = entry;
}

static void note_named(const loaded_module *module, const char *prefix, const char *rest,
                       enum entry_point entry) {
  static struct path name;
  set_text(&name, prefix);
  add_text(&name, rest);
  note_allocator_function(address_in(module, name.text), entry);
}

static void note_operators(const loaded_module *module) {
  static const char *const forms[] = {"m", "mRKSt9nothrow_t", "mSt11align_val_t",
                                      "mSt11align_val_tRKSt9nothrow_t"};
  for (size_t at = 0; at < COUNT_OF(forms); at++) {
    note_named(module, "_Znw", forms[at], BY_NEW);
    note_named(module, "_Zna", forms[at], BY_ARRAY_NEW);
  }
}

static void note_interceptors(const loaded_module *module) {
  static const char *const prefixes[] = {"", "__interceptor_", "___interceptor_"};
  static const struct {
    const char *name;
    enum entry_point entry;
  } functions[] = {
      {"malloc", BY_MALLOC},          {"calloc", BY_CALLOC},           {"realloc", BY_REALLOC},
      {"reallocarray", BY_REALLOC},   {"posix_memalign", BY_MEMALIGN}, {"memalign", BY_MEMALIGN},
      {"aligned_alloc", BY_MEMALIGN}, {"valloc", BY_MEMALIGN},         {"pvalloc", BY_MEMALIGN},
  };
  for (size_t prefix = 0; prefix < COUNT_OF(prefixes); prefix++)
    for (size_t at = 0; at < COUNT_OF(functions); at++)
      note_named(module, prefixes[prefix], functions[at].name, functions[at].entry);
}

bool is_cxx_library(const loaded_module *module) {
  return module != first_module() &&
         (find_symbol(module, "__cxa_throw") || find_symbol(module, "_ZSt17__throw_bad_allocv"));
}

// A program's own operator new is not among them: it may be a pool, whose chunks are not objects.
void start_rules(void) {
  own_code = module_around(&own_code);
  for (const loaded_module *module = first_module(); module; module = module->l_next) {
    bool is_sanitizer = find_symbol(module, "__sanitizer_install_malloc_and_free_hooks");
    if (is_sanitizer || is_cxx_library(module)) note_operators(module);
    if (is_sanitizer) note_interceptors(module);
  }
}

static enum role role_of(u64 pc, u64 function) {
  for (size_t at = 0; at < allocator_count; at++)
    if (allocator_functions[at].address == function)
      return (enum role)(ALLOCATOR + allocator_functions[at].entry);
  return is_own_code(pc) ? RECORDER : ORDINARY;
}

const struct rule *learn_rule(struct rule *set, u64 pc) {
  static const struct rule generated = {0, 16, 16, NO_TABLE, GENERATED};
  struct image image;
  if (!find_image(pc - 1, &image)) return &generated; // not cached: a library may come there
  struct step step = find_step(&image, pc);
  enum role role = role_of(pc, step.function);
  const struct module *module = is_own_code(pc) ? NULL : module_of(&image);
  bool fits = step.offset == (i32)step.offset && step.bp_depth == (int16_t)step.bp_depth;
  set[1] = set[0];
  set[0] = (struct rule){pc + (module ? module->alias : 0), (i32)step.offset,
                         (int16_t)step.bp_depth, (u8)(fits ? step.kind : UNSUPPORTED), (u8)role};
  return &set[0];
}
