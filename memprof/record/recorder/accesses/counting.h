// Finds out whether the process has instrumented code, and of which kind, and starts counting.
#pragma once

// Applies the settings that are built into the program. The environment's still win.
void apply_built_in_options(char **environment);

// For code that was linked with `memprof flags`. Call it once the process has its file.
void start_counting(void);

// For a program that has LLVM's runtime in it. That counts, and the recorder reads its counters.
void start_counting_with_llvm(void);
// Call this from that runtime's first hook, as it has not started before.
void learn_llvm_counters(void);
