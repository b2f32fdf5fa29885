// A program that has the runtime in it hangs if the shared one is preloaded too, as when it is a
// child of `run --preload`. Neither has started yet, so it can begin anew without the shared one.
// Their stand-ins for libc's string functions would start them, so those are not called here.
#include "probe.h"

static const char *after_prefix(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static bool is_separator(char letter) { return !letter || letter == ':' || letter == ' '; }

// The loader passes over empty entries.
static bool blank_out_runtime(char *list) {
  bool has_found = false;
  for (char *at = list; *at; at++) {
    if (!after_prefix(at, SHARED_RUNTIME)) continue;
    while (at > list && !is_separator(at[-1])) at--;
    for (char *letter = at; !is_separator(*letter); letter++) *letter = ':';
    has_found = true;
  }
  return has_found;
}

void restart_with_one_runtime(char **words, char **environment) {
  static struct path program;
  for (char **setting = environment; *setting; setting++) {
    char *list = (char *)after_prefix(*setting, "LD_PRELOAD=");
    if (list && blank_out_runtime(list) &&
        SYSTEM(readlink, "/proc/self/exe", program.text, LONGEST_PATH) > 0)
      SYSTEM(execve, program.text, words, environment);
  }
}
