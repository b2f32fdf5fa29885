// The settings in MEMPROF_OPTIONS, which has the syntax of the sanitizers' options.
#pragma once
#include "system/text.h"

enum { MOST_FRAMES = 255 };

INTERNAL struct options {
  u64 frames;      // malloc_context_size
  u64 sample_size; // sample; 0 to record every block
  bool holders;    // write the graph of the heap, for `memprof run --holders`
  bool is_preloaded;
  struct path log_path;
  struct path folder; // where `memprof run` collects the files; empty when recording by hand
} options;

// The value of a variable that is given as "NAME=", or an empty string.
const char *variable(char *const *environment, const char *name_and_sign);
void read_options(char **environment);
void apply_options(const char *text); // later settings replace earlier ones
