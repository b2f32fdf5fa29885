// The beginning and the end of one process's recording.
#pragma once
#include "file/process.h"

// Gives this process a file, and sets its mode: `mode`, or PASSING if that fails.
void begin_recording(enum mode mode, u64 flags);

// The same in a forked child, if it has not happened yet. Returns the mode.
enum mode begin_in_child(void);

// False in a child of vfork, which shares its parent's memory, and if there is no file.
bool has_own_recording(void);

// Stops recording, and adds what only the end can tell.
void finish_recording(enum ending_kind kind, u64 number);

// The same before a call that ends the process only if it succeeds, such as exec. The recording
// goes on, and `cancel_ending` takes the ending back if the call has failed.
void expect_ending(enum ending_kind kind, u64 number);
void cancel_ending(void);
