#include "file/notes.h"

#include "file/options.h"
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool takes_notes(void) { return options.folder.text[0] && !os.is_sandboxed; }

// Adds the text up to `stop` or its end, and returns the rest.
static const char *add_until(struct line *line, const char *text, char stop) {
  for (; *text && *text != stop; text++)
    if (line->length++ < sizeof line->text - 1) line->text[line->length - 1] = *text;
  line->text[line->length < sizeof line->text ? line->length : 0] = '\0';
  return text;
}

static void add(struct line *line, const char *text) { add_until(line, text, '\0'); }

static void add_decimal(struct line *line, u64 number) {
  struct digits digits;
  add(line, decimal(&digits, number));
}

// Starts an absolute path for `name`.
static void begin_path(struct line *path, int folder, const char *name) {
  long size = 0;
  if (*name != '/' && folder == AT_FDCWD) {
    size = SYSTEM(getcwd, path->text, sizeof path->text) - 1;
  } else if (*name != '/') {
    struct line link = {0};
    add(&link, "/proc/self/fd/");
    add_decimal(&link, (u64)folder);
    size = SYSTEM(readlinkat, AT_FDCWD, link.text, path->text, sizeof path->text - 1);
  }
  path->length = size > 0 ? (size_t)size : 0;
  add(path, path->length && *name ? "/" : "");
}

static bool is_missing(int folder, const char *path) {
  long error = SYSTEM(faccessat, folder, path, F_OK);
  return error == -ENOENT || error == -ENOTDIR || error == -EFAULT;
}

static bool search_path(struct line *path, const char *name) {
  const char *folders = environ ? variable(environ, "PATH=") : "";
  if (!*folders) folders = "/bin:/usr/bin";
  do {
    begin_path(path, AT_FDCWD, folders);
    folders = add_until(path, folders, ':');
    add(path, "/");
    add(path, name);
    if (!SYSTEM(faccessat, AT_FDCWD, path->text, X_OK)) return true;
  } while (*folders++);
  return false;
}

bool find_program(struct line *path, int folder, const char *name, bool is_searched) {
  path->length = 0;
  path->text[0] = '\0';
  if (os.is_sandboxed) return true;
  if (!is_readable((u64)name & ~7UL)) return false;
  for (const char *letter = name; *letter; letter++) is_searched &= *letter != '/';
  if (is_searched && search_path(path, name)) return true;
  begin_path(path, folder, is_searched ? "/" : name);
  add(path, name);
  return is_searched || !*name || !is_missing(folder, name);
}

static void name_note(struct line *name, u64 pid, u64 time, const char *kind) {
  name->length = 0;
  add(name, options.folder.text);
  add(name, "/");
  add_decimal(name, pid);
  add(name, "-");
  add_decimal(name, time);
  add(name, kind);
}

// A note is a symbolic link, which needs no descriptor and is exempt from `ulimit -f`.
static void write_note(u64 pid, u64 time, const char *kind, const char *text) {
  struct line name;
  name_note(&name, pid, time, kind);
  SYSTEM(symlinkat, *text ? text : "?", AT_FDCWD, name.text);
}

static bool preloads_recorder(char *const environment[]) {
  if (!is_readable((u64)environment)) return false;
  if (!is_same_text(variable(environment, "MEMPROF_PROBE_FOLDER="), options.folder.text))
    return false;
  for (const char *rest = variable(environment, "LD_PRELOAD="); *rest; rest++)
    if (after_prefix(rest, "libmemprof")) return true;
  return false;
}

u64 note_time(void) { return takes_notes() ? nanoseconds(CLOCK_MONOTONIC) : 0; }

void note_launch(u64 pid, u64 time, const struct line *path, char *const environment[]) {
  if (takes_notes())
    write_note(pid, time, preloads_recorder(environment) ? ".exec" : ".bare", path->text);
}

void withdraw_launch(u64 pid, u64 time) {
  struct line name;
  for (int is_bare = 0; is_bare <= 1 && takes_notes(); is_bare++) {
    name_note(&name, pid, time, is_bare ? ".bare" : ".exec");
    SYSTEM(unlinkat, AT_FDCWD, name.text, 0);
  }
}

void note_wait(u64 pid, int status) {
  if (!takes_notes()) return;
  struct line text = {0};
  add_decimal(&text, (u32)status);
  add(&text, " ");
  add_decimal(&text, (u64)SYSTEM(getpid));
  write_note(pid, note_time(), ".wait", text.text);
}
