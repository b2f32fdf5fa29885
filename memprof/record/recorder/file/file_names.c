#include "file/file_names.h"

#include "file/options.h"
#include "system/symbols.h"
#include "system/system.h"

#include <fcntl.h>
#include <sys/mman.h>

struct path recording_path, raw_path;

static const char SUFFIX[] = ".probe";

static long create(const char *path) {
  return SYSTEM(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool exists(const char *path) { return !SYSTEM(faccessat, AT_FDCWD, path, F_OK); }

static long create_in_folder(u64 pid, u64 token) {
  set_text(&recording_path, options.folder.text);
  add_text(&recording_path, "/");
  add_number(&recording_path, pid);
  add_text(&recording_path, "-");
  add_number(&recording_path, token);
  add_text(&recording_path, ".rec");
  long file = create(recording_path.text);
  // The file must grow after a setuid too. The folder keeps other users out.
  if (file >= 0) SYSTEM(fchmod, file, 0666);
  return file;
}

// A relative prefix is fixed at the start, so the files of all children lie together.
static void make_prefix_absolute(void) {
  if (options.log_path.text[0] == '/' || SYSTEM(getcwd, raw_path.text, LONGEST_PATH) < 0) return;
  add_text(&raw_path, "/");
  add_text(&raw_path, options.log_path.text);
  set_text(&options.log_path, raw_path.text);
}

static void make_parent_folders(char *path) {
  for (char *at = path + 1; *at; at++) {
    if (*at != '/') continue;
    *at = '\0';
    if (!exists(path)) SYSTEM(mkdirat, AT_FDCWD, path, 0777);
    *at = '/';
  }
}

// A PID is used again after exec, and in containers. Earlier files become PREFIX.PID.1 and so on.
static void keep_earlier_files(void) {
  static struct path raw;
  static struct path recording;
  if (!exists(raw_path.text) && !exists(recording_path.text)) return;
  u64 number = 0;
  do {
    set_text(&raw, raw_path.text);
    add_text(&raw, ".");
    add_number(&raw, ++number);
    set_text(&recording, raw.text);
    add_text(&recording, SUFFIX);
  } while (exists(raw.text) || exists(recording.text));
  SYSTEM(renameat, AT_FDCWD, raw_path.text, AT_FDCWD, raw.text);
  SYSTEM(renameat, AT_FDCWD, recording_path.text, AT_FDCWD, recording.text);
}

static long create_by_hand(u64 pid) {
  static const char placeholder[] = "memprof: the profile is in the .probe file beside this one\n";
  make_prefix_absolute();
  set_text(&raw_path, options.log_path.text);
  add_text(&raw_path, ".");
  add_number(&raw_path, pid);
  set_text(&recording_path, raw_path.text);
  add_text(&recording_path, SUFFIX);
  make_parent_folders(raw_path.text);
  keep_earlier_files();
  if (is_loaded_late()) { // the raw file is all that such a program leaves
    recording_path.text[0] = '\0';
    return SYSTEM(memfd_create, "memprof", MFD_CLOEXEC);
  }
  long raw = create(raw_path.text);
  if (raw < 0) return raw;
  SYSTEM(write, raw, placeholder, sizeof placeholder - 1);
  SYSTEM(close, raw);
  return create(recording_path.text);
}

long create_recording_file(u64 pid, u64 token) {
  const char *prefix = options.log_path.text;
  if (options.folder.text[0]) return create_in_folder(pid, token);
  if (!is_same_text(prefix, "stdout") && !is_same_text(prefix, "stderr"))
    return create_by_hand(pid);
  return SYSTEM(memfd_create, "memprof", MFD_CLOEXEC);
}
