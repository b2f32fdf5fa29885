#include "rules.h"

#include "symbols.h"
#include "text.h"

static struct range own_code;
static u64 allocator_functions[128];
static size_t allocator_count;

static void note_allocator(const loaded_module *module, const char *prefix, const char *function) {
  static struct path name;
  set_text(&name, prefix);
  add_text(&name, function);
  u64 address = (u64)address_in(module, name.text);
  if (address && allocator_count < COUNT_OF(allocator_functions))
    allocator_functions[allocator_count++] = address;
}

// A program's own operator new is not among them: it may be a pool, whose chunks are not objects.
void start_rules(void) {
  static const char *const operators[] = {"m", "mRKSt9nothrow_t", "mSt11align_val_t",
                                          "mSt11align_val_tRKSt9nothrow_t"};
  static const char *const functions[] = {"malloc",       "calloc",         "realloc",
                                          "reallocarray", "posix_memalign", "aligned_alloc",
                                          "memalign",     "valloc",         "pvalloc"};
  own_code = module_around(&own_code);
  for (const loaded_module *module = first_module(); module; module = module->l_next) {
    bool is_sanitizer = find_symbol(module, "__sanitizer_install_malloc_and_free_hooks");
    bool is_cxx_library =
        module != first_module() &&
        (find_symbol(module, "__cxa_throw") || find_symbol(module, "_ZSt17__throw_bad_allocv"));
    for (size_t at = 0; (is_sanitizer || is_cxx_library) && at < COUNT_OF(operators); at++) {
      note_allocator(module, "_Znw", operators[at]);
      note_allocator(module, "_Zna", operators[at]);
    }
    for (size_t at = 0; is_sanitizer && at < COUNT_OF(functions); at++) {
      note_allocator(module, "", functions[at]);
      note_allocator(module, "__interceptor_", functions[at]);
      note_allocator(module, "___interceptor_", functions[at]);
    }
  }
}

static enum role role_of(u64 pc, u64 function) {
  if (is_in_range(own_code, pc)) return RECORDER;
  for (size_t at = 0; at < allocator_count; at++)
    if (allocator_functions[at] == function) return ALLOCATOR;
  return ORDINARY;
}

const struct rule *learn_rule(struct rule *set, u64 pc) {
  static const struct rule generated = {0, 16, 16, NO_TABLE, GENERATED};
  struct image image;
  if (!find_image(pc - 1, &image)) return &generated; // not cached: a library may come there
  struct step step = find_step(&image, pc);
  enum role role = role_of(pc, step.function);
  const struct module *module = role == RECORDER ? NULL : module_of(&image);
  bool fits = step.offset == (i32)step.offset && step.bp_depth == (int16_t)step.bp_depth;
  set[1] = set[0];
  set[0] = (struct rule){pc + (module ? module->alias : 0), (i32)step.offset,
                         (int16_t)step.bp_depth, (u8)(fits ? step.kind : UNSUPPORTED), (u8)role};
  return &set[0];
}
