// Create the recording file under its name.
//
// Under `memprof run` that is FOLDER/PID-TOKEN.rec. By hand it is PREFIX.PID.probe, and PREFIX.PID
// is a placeholder that a raw file may replace.
#pragma once
#include "system/text.h"

INTERNAL struct path recording_path; // absolute; empty if the file has no name
INTERNAL struct path raw_path;       // by hand, PREFIX.PID; empty if log_path names a stream

long create_recording_file(u64 pid, u64 token); // a descriptor, or a negative number
