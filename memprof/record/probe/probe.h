// The probe: a library that is preloaded beside LLVM's MemProf runtime, to mend its raw file and
// to write a side file with what it never records. docs/probe.md says how it works.
//
// It runs inside malloc and inside signal handlers. So it takes its memory from mmap, makes its
// own system calls, and never waits without a limit.
#pragma once
#define _GNU_SOURCE

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#if !defined(__x86_64__) || !defined(__linux__)
#error "the probe is for x86-64 Linux"
#endif

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

// So that the compiler reaches what one file has of another directly, and not through a table.
#pragma GCC visibility push(hidden)

#define EXPORTED __attribute__((visibility("default")))
#define WEAK __attribute__((weak, visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { CACHE_LINE = 64, PAGE = 4096, LONGEST_PATH = 4096 };

// system.c

long system_call(long number, long a, long b, long c, long d, long e, long f); // -errno on failure
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...)                                                 \
  system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

struct buffer {
  void *data;
  size_t size, capacity; // in bytes
};
bool reserve(struct buffer *buffer, size_t capacity); // new bytes are zero
bool append(struct buffer *buffer, const void *data, size_t size);
void release(struct buffer *buffer);

struct path {
  char text[LONGEST_PATH + 64];
};
void add_text(struct path *path, const char *text);
void add_number(struct path *path, u64 number);

void sleep_microseconds(long microseconds);
u64 resident_bytes(void);
u64 random_number(void);
bool is_readable(u64 address);
bool has_had_threads(void);

// The definitions that our exported functions stand in front of. All are looked up at the first
// need of one, which is at the start: dlsym takes a lock.
#define HIDDEN_FUNCTIONS(X)                                                                        \
  X(clock_gettime) X(sched_getcpu) X(sigaction) X(signal) X(__sysv_signal) X(__cxa_atexit)         \
  X(dlclose) X(quick_exit) X(daemon) X(execve) X(execvpe) X(fexecve) X(_Unwind_Backtrace)          \
  X(_Unwind_GetIP)
#define AS_NUMBER(function) NEXT_##function,
enum { HIDDEN_FUNCTIONS(AS_NUMBER) HIDDEN_COUNT };
extern void *next_definitions[HIDDEN_COUNT];
void **find_next_definitions(void);
#define NEXT(function)                                                                             \
  ((__typeof__(&(function)))(next_definitions[NEXT_##function]                                     \
                                 ? next_definitions                                                \
                                 : find_next_definitions())[NEXT_##function])

static inline u64 milliseconds(clockid_t clock) {
  struct timespec time;
  NEXT(clock_gettime)(clock, &time);
  return (u64)time.tv_sec * 1000 + (u64)time.tv_nsec / 1000000;
}

// process.c

enum state { OFF, CHECKING, RECORDING, DUMPING };

// The flags of the side file.
enum { IS_FORKED = 1, LACKS_ACCESSES = 2, REUSED_ADDRESSES = 4, MISSED_BLOCKS = 8 };

// The kernel clears this in a forked child, however the fork was made.
struct unforked {
  bool is_known;
  int forks_under_way;
  bool is_asking_path;
  const void *dumping_thread;
  int fatal_signal; // that has come, and takes effect once the profile is saved
  int deferrals;
};

extern struct process {
  enum state state;
  u64 pid, token, flags;
  u64 generation;    // how many forks lie between the program's start and this process
  bool is_abandoned; // the counts cannot be trusted any more
  bool has_ended;    // its last dump is written
  char name[17];
  struct path folder; // where `memprof run` collects; empty when recording by hand
  struct unforked *unforked;
} process;

void start_probe(char **environment);
void begin_child(void);
static inline void notice_fork(void) {
  if (!process.unforked->is_known) begin_child();
}
extern PER_THREAD char thread_identity;
static inline const void *this_thread(void) { return &thread_identity; }
bool wait_for_counts(void);
const char *report_path(void); // empty for a stream
void name_in_folder(struct path *path, const char *suffix);
void leave_note(const char *suffix, const char *text);
void note_loss(const char *suffix);

// runtime.c: what is private to LLVM, and the check that it holds

struct origin {
  u32 stack_id, cpu, time, is_aligned;
};
struct marker {
  u64 magic;
  struct header *header;
};
struct header { // the 32 bytes before each block
  union {
    struct origin origin;
    struct marker marker; // sends the runtime's look-up of this chunk to another header
  };
  u64 size;
  u64 tag; // unused by the runtime
};
#define MARKER_MAGIC 0xCC6E96B9CC6E96B9

extern struct runtime {
  void *allocator;
  void (*write_dump)(void *allocator);
  void (*destructor)(void *allocator); // writes a dump, unless dump_at_exit=0
  u64 small_begin, small_end;          // the addresses of all blocks that are not large
  u64 shadow;
  u64 cell_mask; // in a histogram build, the bits of an address that choose its cell; else 0
  bool sums_past_end; // a block's accesses include the counter of the byte after it
  u64 epoch;     // of the times in headers, in ms of the wall clock
  size_t realloc_slot; // the word above the allocation hook's frame that tells a moving realloc
  u64 realloc_return;  // and what it then holds
} runtime;

struct header *new_block(size_t size);
bool has_runtime(void);
bool has_static_runtime(void);
bool is_runtime_allocator(const void *object);
const char *check_runtime(void); // the reason why the probe cannot work, or null
void see_checked_block(const u64 *hook_frame);
bool divert_dump_function(int (*replacement)(void));
const char *runtime_report_path(void);
void set_runtime_report_file(long descriptor);
void on_runtime_death(void (*callback)(void));

// accesses.c

void check_sum_of_accesses(void); // once the runtime records frees

// blocks.c

void on_allocation(const volatile void *pointer, size_t size);
void on_free(const volatile void *pointer);
bool is_live_block(const struct header *header);
void settle_live_blocks(void); // for the last dump of this address space

// ledgers.c. All under the lock on the counts

void post_own_ledger(void); // once the lock is taken
void open_ledger(void);     // before it is given up, if that is worth it
void make_room(u64 size);   // before an allocation is counted
void post_all_ledgers(void);
void forget_ledgers(void);

// large_blocks.c

void list_large_block(struct header *block);
void unlist_large_block(struct header *block);
void mend_large_block_list(void);
void reveal_large_blocks(void);
void mark_large_blocks(void);
void for_each_large_block(void (*visit)(struct header *));

// contexts.c. These three are also the records of the side file.

struct context { // in the file, after its stack id
  u64 alloc_count, total_size, peak_count, peak_size, live_count, live_size;
  // Only in a forked child, whose raw file mixes them with its parent's:
  u64 total_access_count, total_lifetime, total_access_density, total_lifetime_access_density;
};
struct sample {
  u64 time, live_size, rss;
};
struct change {
  u32 stack_id, sample;
  int64_t delta;
};

struct posting { // of a ledger
  u32 stack_id;
  int32_t size; // below zero for a free
};

// The lock's holder writes the first of these, so they share one cache line, and with nothing else.
extern struct totals {
  const void *counting_thread; // the lock on the contexts and on the lists of blocks
  u64 live_size, peak_size, peak_number, peak_time, sample_after_peak;
  struct buffer samples, changes;
} __attribute__((aligned(CACHE_LINE))) totals;

static inline bool try_lock(const void **holder) {
  const void *nobody = NULL;
  return __atomic_compare_exchange_n(holder, &nobody, this_thread(), false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED);
}

// False if this thread has the lock already, or if it never came free.
static inline bool lock_counts(void) {
  return (!LOAD(process.unforked->forks_under_way) && try_lock(&totals.counting_thread)) ||
         wait_for_counts();
}

static inline void unlock_counts(void) { STORE(totals.counting_thread, NULL); }

void reset_contexts(void);
void advance_timeline(void);
void finish_timeline(u64 rss);
void prefetch_context(u32 stack_id); // needs no lock
void count_allocation(u32 stack_id, u64 size);
void count_free(u32 stack_id, u64 size);
void count_postings(const struct posting *postings, u32 *next, u32 end); // they make no peak
void count_use(u32 stack_id, u64 size, u64 accesses, u64 lifetime);
bool append_contexts(struct buffer *out);

// modules.c

#define SHARED_RUNTIME "clang_rt.memprof" // part of its name
struct range {
  u64 start, end;
};
struct range segment_around(u64 address);
bool append_modules(struct buffer *out);
bool is_in_program(u64 address);
bool is_program_instrumented(void);

// side_file.c

enum ending_kind { RUNNING, EXIT, SIGNAL, CRASH };
struct ending {
  u64 kind, number;
};
bool make_side_file(struct buffer *out, struct ending ending, long raw_file, u64 raw_size);

// dump.c

enum outcome { SAVED = 64, FAILED, BUSY, NO_HELPER }; // also the helper's exit status
enum { MOST_ATTEMPTS = 20 };
enum outcome save_by_helper(struct ending ending, int attempts);
void save_in_place(struct ending ending);

// second_runtime.c

void restart_with_one_runtime(char **words, char **environment);

// endings.c

EXPORTED int __cxa_atexit(void (*function)(void *), void *argument, void *module);
bool watch_endings(void);
bool has_own_profile(void);

// signals.c

void watch_signals(void);
void die_of_received_signal(void);

// unwind.c and call_frames.c

struct frame {
  u64 pc, sp, bp;
};
enum rule_kind { FROM_SP, FROM_BP, NO_TABLE, OUTERMOST, INTRICATE };
struct rule { // how to get from a frame to its caller's
  enum rule_kind kind;
  u64 frame_size; // from the register to the caller's stack pointer
  u64 bp_depth;   // how far below that the caller's bp is saved; 0 if it is unchanged
  u64 function;
};
struct rule find_rule(u64 pc);
struct frame caller_of(const u64 *frame_address);
bool step_out(struct frame *frame);
void forget_rules(void);

#pragma GCC visibility pop
