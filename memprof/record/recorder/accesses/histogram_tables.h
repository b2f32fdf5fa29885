// Writes the histograms and the uses of bytes to the recording file.
#pragma once
#include "accesses/histograms.h"

void begin_histogram_tables(void); // once the process has its file

// `histogram_of` gives that of each context in the range, or null.
bool write_histograms(struct range contexts, const struct histogram *(*histogram_of)(u32 context));
