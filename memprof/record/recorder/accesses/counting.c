#include "accesses/counting.h"

#include "accesses/accesses.h"
#include "accesses/instrumented.h"
#include "accesses/libc_accesses.h"
#include "accesses/live_figures.h"
#include "blocks/padding.h"
#include "entry/fatal_signals.h"
#include "entry/start.h"
#include "file/options.h"
#include "raw/raw_file.h"
#include "system/images.h"
#include "system/symbols.h"

// A block's last byte may begin a line, and the next block starts at a multiple of 8.
enum { PADDING = LINE - CELL };

static const char SHADOW_NAME[] = "__memprof_shadow_memory_dynamic_address";

static const loaded_module *llvm_runtime;

static const struct instrumented_module *description_of(const loaded_module *module) {
  struct image image;
  if (!find_image((u64)module->l_ld, &image)) return NULL;
  struct range note = find_note(&image, MODULE_NOTE_NAME, MODULE_NOTE_TYPE);
  return note.start ? (void *)(note.start + (u64)(i64) * (const i32 *)note.start) : NULL;
}

static const loaded_module *next_instrumented(const loaded_module *module) {
  while (module && !description_of(module)) module = module->l_next;
  return module;
}

void apply_built_in_options(char **environment) {
  const loaded_module *first = next_instrumented(first_module());
  if (!first) return;
  const struct instrumented_module *module = description_of(first);
  if (module->log_path && *module->log_path) set_text(&options.log_path, module->log_path);
  if (module->default_options) apply_options(module->default_options);
  if (module->get_default_options) apply_options(module->get_default_options());
  for (; *environment; environment++) {
    const char *settings = after_prefix(*environment, "MEMPROF_OPTIONS=");
    if (settings) apply_options(settings);
  }
}

static u64 counting_flags(void) {
  u64 flags = IS_INSTRUMENTED | COUNTS_ACCESSES;
  if (counts_cells) return flags | COUNTS_CELLS;
  return flags | (shadow.cell_mask ? HAS_CAPPED_COUNTS : 0);
}

void start_counting(void) {
  const loaded_module *first = next_instrumented(first_module());
  enum mode mode = LOAD(process.mode);
  if (!first || (mode != RECORDING && mode != SAMPLING)) return;
  shadow.start = reserve_shadow();
  if (!shadow.start) return;
  list_own_memory((struct range){shadow.start, shadow.start + SHADOW_BYTES});
  bool wants_cells = false;
  for (const loaded_module *each = first; each; each = next_instrumented(each->l_next)) {
    const struct instrumented_module *module = description_of(each);
    wants_cells |= module->counts_fields;
    if (module->has_histogram && *module->has_histogram) shadow.cell_mask = ~7UL;
  }
  if (wants_cells && !start_cells()) return;
  counts_cells = wants_cells;
  block_padding = PADDING;
  STORE(counts_accesses, true);
  set_counting_flags(counting_flags());
  if (!options.folder.text[0]) choose_raw_version(first);
  count_libc_accesses();
}

void start_counting_with_llvm(void) {
  const loaded_module *runtime =
      module_defining(first_module(), "__sanitizer_install_malloc_and_free_hooks");
  // The shared runtime can be preloaded into a program that has no instrumented code.
  const loaded_module *user = module_defining(first_module(), "__memprof_profile_filename");
  bool is_used = runtime == first_module() || (user && user != runtime);
  if (!is_used || !address_in(runtime, SHADOW_NAME)) return;
  llvm_runtime = runtime;
  set_counting_flags(IS_INSTRUMENTED);
}

void learn_llvm_counters(void) {
  if (!llvm_runtime) return;
  shadow.start = *(u64 *)address_in(llvm_runtime, SHADOW_NAME);
  void *(*allocate)(size_t) = address_in(llvm_runtime, "malloc");
  void (*release)(void *) = address_in(llvm_runtime, "free");
  if (!shadow.start || !allocate || !release || !learn_llvm_layout(allocate, release)) return;
  STORE(counts_accesses, true);
  set_counting_flags(counting_flags());
  watch_fatal_signals();
}

static void count_one(u64 address) { count_in_shadow(address, 1); }
static void count_range(u64 address, u64 size) { count_read((const void *)address, size); }

// NOLINTNEXTLINE(misc-use-internal-linkage): modules look it up by name
EXPORTED attach_function attach __asm__(ATTACH_FUNCTION);

// A module's constructor calls this. A plug-in may be the first instrumented code of a process.
const struct access_counter *attach(void) {
  static struct access_counter counter;
  current_mode();
  if (!counts_accesses) {
    has_unpadded_blocks = true;
    start_counting();
    watch_fatal_signals();
  }
  if (!block_padding) return NULL;
  counter = (struct access_counter){shadow.start, counts_cells ? count_load : count_one,
                                    counts_cells ? count_store : count_one, count_range, dump_now};
  return &counter;
}
