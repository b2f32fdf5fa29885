#include "file/options.h"

struct options options;

static bool is_separator(char letter) { return letter == ':' || letter == ',' || letter <= ' '; }

// Copies a value, which may be in quotes, and returns what follows it.
static const char *read_value(const char *text, struct path *value) {
  char quote = '\0';
  if (*text == '"' || *text == '\'') quote = *text++;
  size_t length = 0;
  for (; *text && (quote ? *text != quote : *text < 0 || !is_separator(*text)); text++)
    if (length < LONGEST_PATH) value->text[length++] = *text;
  value->text[length] = '\0';
  return quote && *text ? text + 1 : text;
}

// Such as 4096, 512K or 1.5MiB. Units are powers of 1024.
static u64 parse_size(const char *text) {
  u64 size = 0;
  u64 divisor = 0;
  for (; *text == '.' || (*text >= '0' && *text <= '9'); text++) {
    divisor = *text == '.' ? 1 : divisor * 10;
    if (*text != '.') size = size * 10 + (u64)(*text - '0');
  }
  for (int unit = 0; unit < 3; unit++)
    if ((*text | ' ') == "kmg"[unit]) size <<= 10 * (unit + 1);
  return size / larger(divisor, 1);
}

static void apply_option(const char *setting, const char *value) {
  if (after_prefix(setting, "log_path=") && *value) set_text(&options.log_path, value);
  if (after_prefix(setting, "holders=")) options.holders = *value == '1' && options.folder.text[0];
  if (after_prefix(setting, "sample=")) options.sample_size = parse_size(value);
  if (after_prefix(setting, "malloc_context_size="))
    options.frames = larger(2, smaller(parse_size(value), MOST_FRAMES));
}

void apply_options(const char *text) {
  static struct path value;
  while (*text) {
    const char *setting = text;
    while (*text != '=' && !is_separator(*text)) text++;
    if (*text == '=') {
      text = read_value(text + 1, &value);
      apply_option(setting, value.text);
    } else if (*text) {
      text++;
    }
  }
}

const char *variable(char *const *environment, const char *name_and_sign) {
  for (; *environment; environment++) {
    const char *value = after_prefix(*environment, name_and_sign);
    if (value) return value;
  }
  return "";
}

void read_options(char **environment) {
  options.frames = MOST_FRAMES;
  set_text(&options.log_path, "memprof.profraw");
  options.is_preloaded = *variable(environment, "LD_PRELOAD=");
  set_text(&options.folder, variable(environment, "MEMPROF_PROBE_FOLDER="));
  apply_options(variable(environment, "MEMPROF_OPTIONS="));
}
