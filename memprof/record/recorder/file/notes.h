// Notes that tell `memprof run` which programs were started, and how children ended. They are its
// only word of a program that cannot be recorded or that is killed. record/notes.py reads them.
//
// These functions take no lock and write only to the stack, so they are safe in a signal handler
// and in a child of vfork. When recording by hand they do nothing.
#pragma once
#include "system/base.h"

// A short path that fits on a small stack. It is empty if it would not fit.
struct line {
  size_t length;
  char text[504];
};

// Finds the file that exec would run: on the PATH if it `is_searched`, or relative to the
// descriptor `folder`. Returns false if there is certainly none, so that the call will fail.
bool find_program(struct line *path, int folder, const char *name, bool is_searched);

u64 note_time(void); // take it before the program starts
void note_launch(u64 pid, u64 time, const struct line *path, char *const environment[]);
void withdraw_launch(u64 pid, u64 time);
void note_wait(u64 pid, int status); // `pid` is 0 if it is not known
