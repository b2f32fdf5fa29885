#include "raw/raw_file.h"

#include "file/file_names.h"
#include "file/options.h"
#include "file/process.h"
#include "raw/clang_release.h"
#include "raw/raw_dump.h"
#include "stacks/contexts.h"

#include <fcntl.h>
#include <sys/resource.h>

static u64 version; // 0: no raw file is wanted

// As in schemas/releases.py. An unknown clang gets the version that the most releases read.
void choose_raw_version(const loaded_module *module) {
  static const u8 first_releases[] = {1, 16, 17, 19, 22};
  u64 release = clang_release_of(module);
  while (version < COUNT_OF(first_releases) && release >= first_releases[version]) version++;
  if (!version) version = process.header->flags & (COUNTS_CELLS | HAS_CAPPED_COUNTS) ? 4 : 3;
}

static void complain(void) {
  static struct path line;
  set_text(&line, "memprof: cannot write the profile to ");
  add_text(&line, raw_path.text[0] ? raw_path.text : options.log_path.text);
  add_text(&line, "; make room, or choose another place with MEMPROF_OPTIONS=log_path=PREFIX\n");
  SYSTEM(write, 2, line.text, text_length(line.text));
}

// A reader never sees half a file, and a failure leaves the last dump as it was.
static bool replace_file(void) {
  static struct path draft;
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  SYSTEM(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
  set_text(&draft, raw_path.text);
  add_text(&draft, ".draft");
  SYSTEM(unlinkat, AT_FDCWD, draft.text, 0);
  long file = SYSTEM(openat, AT_FDCWD, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return false;
  bool is_written = write_dump(file, version, limit.rlim_cur);
  if (!SYSTEM(close, file) && is_written &&
      !SYSTEM(renameat, AT_FDCWD, draft.text, AT_FDCWD, raw_path.text))
    return true;
  SYSTEM(unlinkat, AT_FDCWD, draft.text, 0);
  return false;
}

bool write_raw_file(void) {
  // Most children only start another program.
  bool is_idle_child = generation && context_limit() == process.header->first_context;
  if (!version || is_idle_child) return true;
  long stream = is_same_text(options.log_path.text, "stdout") ? 1 : 2;
  bool is_written = raw_path.text[0] ? replace_file() : write_dump(stream, version, RLIM_INFINITY);
  if (!is_written) complain();
  return is_written;
}

// Without a recording file, nothing else would tell the user.
__attribute__((destructor)) static void explain_early_stop(void) {
  static const char line[] = "memprof: there is no profile, as recording stopped early; start the "
                             "program with `memprof run`, which saves what it has and says why\n";
  if (version && !recording_path.text[0] && LOAD(process.has_stopped))
    SYSTEM(write, 2, line, sizeof line - 1);
}
