// The threads of the scanned process, with their stack pointers and registers.
#pragma once
#include "scan/target.h"

struct scanned_thread {
  u64 id;
  u64 pc, sp;          // 0 if not known
  u64 live_from;       // the stack below this holds nothing of the program's; 0 if not known
  u64 saved_registers; // where its `struct kept_registers` is; 0 if nowhere
  bool is_stopped;
  int signal; // that it was about to take when it stopped
};

INTERNAL struct list scanned_threads;
INTERNAL struct list
    root_words; // the registers of stopped threads, and any other words to start from

// These add the threads that are not in the list yet. One of them is called.
void observe_threads(void); // they go on, and only those in a system call tell their stack pointer
void stop_threads(void);    // with ptrace. Sets `target.is_incomplete` if that is not allowed
void resume_threads(void);

// The thread whose stack pointer is in this range, or null.
const struct scanned_thread *thread_on(struct range stack);
