#include "entry/fatal_signals.h"

#include "accesses/accesses.h"
#include "accesses/live_figures.h"
#include "entry/recording.h"
#include "file/options.h"
#include "system/libc.h"

#include <ucontext.h>

#define BIT(number) (1UL << ((number) - 1))
#define FAULTS (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGSYS))
// These end no process by default, cannot be caught, or belong to libc's threads.
#define UNWATCHED                                                                                  \
  (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGTSTP) | BIT(SIGTTIN) |       \
   BIT(SIGTTOU) | BIT(SIGSTOP) | BIT(SIGKILL) | BIT(32) | BIT(33))

enum {
  MOST_DEFERRALS = 1000,
  DEFERRAL_NANOSECONDS = 10000,      // each one is longer by this much
  LONGEST_WAIT_MILLISECONDS = 60000, // for another thread to finish the recording
};

static bool is_watching, dumps_on_request;
static struct sigaction shown[NSIG]; // what the program has set where the handler stands
static struct fatal {
  u64 pid; // a forked child inherits the rest, which is not about it
  int number;
  bool is_claimed, is_finished;
} fatal;
static long deferrals;

static void on_signal(int number, siginfo_t *details, void *context);

static bool needs_handler(int number) {
  if (!is_watching || number < 1 || number >= NSIG) return false;
  return number == SIGURG ? dumps_on_request : !(BIT(number) & UNWATCHED);
}

static void stand_in_for_default(int number) {
  if (!needs_handler(number)) return;
  struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  if (BIT(number) & FAULTS) ours.sa_flags |= SA_ONSTACK; // the stack may have overflowed
  fill_bytes(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
  libc()->sigaction(number, &ours, &shown[number]);
}

static void finish_once(int number) {
  if (!__atomic_exchange_n(&fatal.is_claimed, true, __ATOMIC_ACQ_REL)) {
    finish_recording(BIT(number) & (FAULTS | BIT(SIGABRT)) ? CRASH : SIGNAL, (u64)number);
    STORE(fatal.is_finished, true);
  }
  for (int waited = 0; !LOAD(fatal.is_finished) && waited < LONGEST_WAIT_MILLISECONDS; waited++)
    sleep_microseconds(1000);
}

static void restore_default(int number) {
  u64 kernel_action[4] = {0};
  SYSTEM(rt_sigaction, number, kernel_action, NULL, sizeof(u64));
}

// The signal has interrupted the recorder, so have it sent again in a moment.
static bool defer(int number) {
  struct sigevent event = {
      .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number, .sigev_value.sival_ptr = &deferrals};
  struct itimerspec once = {.it_value.tv_nsec = ++deferrals * DEFERRAL_NANOSECONDS};
  int timer = 0;
  return !os.is_sandboxed && deferrals <= MOST_DEFERRALS &&
         !SYSTEM(timer_create, CLOCK_MONOTONIC, &event, &timer) &&
         !SYSTEM(timer_settime, timer, 0, &once);
}

// SA_RESTART does not restart sleep, poll or pause, and the program expects no signal.
static void dump_and_go_on(ucontext_t *context) {
  if (!thread.has_lane || !defer(SIGURG)) {
    dump_now();
    deferrals = 0;
    // This dump answers the requests that came meanwhile, so that they cannot starve the program.
    SYSTEM(rt_sigtimedwait, &(u64){BIT(SIGURG)}, NULL, &(struct timespec){0}, sizeof(u64));
  }
  u64 pending = 0;
  u64 call = interrupted_call(context);
  SYSTEM(rt_sigpending, &pending, sizeof pending);
  bool is_only_cause = !(pending & ~*(const u64 *)&context->uc_sigmask & ~BIT(SIGURG));
  if (call && is_only_cause && is_readable(call)) repeat_call(context, (const u8 *)call);
}

static void on_signal(int number, siginfo_t *details, void *context) {
  if (details->si_code == SI_TIMER && details->si_value.sival_ptr == &deferrals)
    SYSTEM(timer_delete, details->si_timerid);
  if (number == SIGURG) {
    dump_and_go_on(context);
    return;
  }
  u64 pid = (u64)SYSTEM(getpid);
  bool is_fault = BIT(number) & FAULTS && details->si_code > 0;
  if (pid == 1 && !is_fault) return; // the first process of a PID namespace is immune
  if (has_own_recording()) {
    if (fatal.pid != pid) fatal = (struct fatal){.pid = pid};
    STORE(fatal.number, number);
    bool can_wait = !is_fault && details->si_code != SI_TKILL; // as from raise and abort
    if (thread.has_lane && can_wait && defer(number)) return;
    finish_once(number);
  }
  // It is delivered again when the handler returns, so a core dump shows the original state.
  restore_default(number);
  *(u64 *)&((ucontext_t *)context)->uc_sigmask &= ~BIT(number);
  if (SYSTEM(rt_tgsigqueueinfo, pid, SYSTEM(gettid), number, details))
    SYSTEM(tgkill, pid, SYSTEM(gettid), number);
}

void die_if_signalled(void) {
  int number = LOAD(fatal.number);
  if (!number || fatal.pid != (u64)SYSTEM(getpid)) return;
  u64 mask = ~0UL;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  finish_once(number);
  restore_default(number);
  mask = BIT(number);
  SYSTEM(tgkill, fatal.pid, SYSTEM(gettid), number);
  SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

void watch_fatal_signals(void) {
  if (is_watching) return;
  is_watching = counts_accesses && has_own_recording() && process.pid != 1;
  dumps_on_request = !options.folder.text[0] && options.is_preloaded;
  for (int number = 1; is_watching && number < NSIG; number++) {
    struct sigaction action;
    if (!needs_handler(number) || libc()->sigaction(number, NULL, &action)) continue;
    if (action.sa_handler == SIG_DFL) stand_in_for_default(number);
  }
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  if (!is_watching) return libc()->sigaction(number, action, old);
  bool wants_default = action && action->sa_handler == SIG_DFL;
  if (libc()->sigaction(number, action, old)) return -1;
  if (old && old->sa_sigaction == on_signal) *old = shown[number];
  if (wants_default) stand_in_for_default(number);
  return 0;
}

// Returns what to report as the handler that was replaced.
static sighandler_t after_change(int number, sighandler_t wanted, sighandler_t replaced) {
  if (wanted == SIG_DFL && replaced != SIG_ERR) stand_in_for_default(number);
  return (void *)replaced == (void *)on_signal ? SIG_DFL : replaced;
}

#define DEFINE_SIGNAL(function, name)                                                              \
  EXPORTED sighandler_t function(int number, sighandler_t handler) {                               \
    return after_change(number, handler, libc()->name(number, handler));                           \
  }
DEFINE_SIGNAL(signal, signal)
DEFINE_SIGNAL(bsd_signal, bsd_signal)
DEFINE_SIGNAL(sysv_signal, sysv_signal)
DEFINE_SIGNAL(__sysv_signal, __sysv_signal) // `signal` in strict ISO C
DEFINE_SIGNAL(sigset_function, sigset)
