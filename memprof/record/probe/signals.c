// Save a profile before a signal's default action ends the program, and on SIGURG.
//
// Our handler stands only where the program has none, and the program sees SIG_DFL in its place.
#include "accesses.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define BIT(number) (1UL << ((number) - 1))
// The runtime has a handler of its own for these, which dumps as if nothing had happened.
#define RUNTIME_CRASHES (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE))
#define CRASHES (RUNTIME_CRASHES | BIT(SIGILL) | BIT(SIGABRT) | BIT(SIGTRAP))
#define INTERRUPTIONS                                                                              \
  (BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM) | BIT(SIGPIPE) | BIT(SIGALRM) |         \
   BIT(SIGUSR1) | BIT(SIGUSR2) | BIT(SIGXCPU))
#define SNAPSHOT SIGURG // ignored by default, so harmless to a process without the probe

enum {
  ATTEMPTS_BEFORE_DEFERRING = 2,
  MOST_DEFERRALS = 100,
  DEFERRAL_MILLISECONDS = 1,
  IN_PLACE_MILLISECONDS = 20000,
};

static void on_signal(int number, siginfo_t *details, void *context);

static bool is_watched(int number) {
  return number > 0 && number < 32 && BIT(number) & (CRASHES | INTERRUPTIONS | BIT(SNAPSHOT));
}

static void stand_in_for_default(int number) {
  struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  if (BIT(number) & CRASHES) ours.sa_flags |= SA_ONSTACK; // the stack may have overflowed
  memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
  NEXT(sigaction)(number, &ours, NULL);
}

static void restore_default(int number) {
  struct sigaction action = {.sa_handler = SIG_DFL};
  u64 mask = BIT(number);
  NEXT(sigaction)(number, &action, NULL);
  SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

static void die_of(int number) {
  restore_default(number);
  SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), number);
  // The first process of a PID namespace is immune.
  stand_in_for_default(number);
  process.has_ended = false;
  process.unforked->fatal_signal = 0;
}

static bool send_later(int number, long delay) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  struct itimerspec once = {.it_value = {delay / 1000, delay % 1000 * 1000000}};
  int timer = 0;
  return SYSTEM(timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         SYSTEM(timer_settime, timer, 0, &once) == 0;
}

// The signal came while its thread was counting, or held a lock that the dump needs. Let that
// thread go on a little.
static bool defer(int number) {
  return ++process.unforked->deferrals <= MOST_DEFERRALS &&
         send_later(number, DEFERRAL_MILLISECONDS);
}

// False if that has been put off.
static bool save_for(int number, bool can_wait) {
  struct ending ending = {BIT(number) & CRASHES ? CRASH : SIGNAL, (u64)number};
  if (number == SNAPSHOT)
    ending = (struct ending){RUNNING, 0};
  else
    STORE(process.unforked->fatal_signal, number);
  enum outcome outcome = BUSY;
  bool is_counting = totals.counting_thread == this_thread() || pinned_address;
  if (!can_wait || !is_counting)
    outcome = save_by_helper(ending, can_wait ? ATTEMPTS_BEFORE_DEFERRING : MOST_ATTEMPTS);
  if (outcome == BUSY && can_wait && defer(number)) return false;
  process.unforked->deferrals = 0;
  if (outcome == BUSY) note_loss(".stuck");
  if (outcome == NO_HELPER && number != SNAPSHOT) {
    restore_default(number);
    if (send_later(number, IN_PLACE_MILLISECONDS)) save_in_place(ending);
  }
  return true;
}

// The program runs on while its profile is saved, and must not get to exit as if all were well.
void die_of_received_signal(void) {
  int number = LOAD(process.unforked->fatal_signal);
  if (!number) return;
  save_for(number, false);
  die_of(number);
}

// SA_RESTART does not restart sleep, poll or pause, and the program expects no signal. Where libc
// loads the call's number right before it, step back to there.
static void restart_interrupted_call(ucontext_t *context) {
  enum { MOVE_TO_EAX = 0xb8, BOTH_BYTES = 7 };
  static const u8 ending[] = {0, 0, 0x0f, 0x05};
  greg_t *registers = context->uc_mcontext.gregs;
  const u8 *code = (const u8 *)registers[REG_RIP] - BOTH_BYTES;
  u64 pending = 0;
  u64 blocked = 0;
  SYSTEM(rt_sigpending, &pending, sizeof pending);
  memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
  if (registers[REG_RAX] != -EINTR || pending & ~blocked & ~BIT(SNAPSHOT)) return;
  if (is_readable((u64)code) && code[0] == MOVE_TO_EAX &&
      !memcmp(code + BOTH_BYTES - sizeof ending, ending, sizeof ending))
    registers[REG_RIP] -= BOTH_BYTES;
}

// One dump answers all requests that come meanwhile, so that they cannot starve the program.
static void save_snapshot(void) {
  u64 requests = BIT(SNAPSHOT);
  struct timespec at_once = {0};
  if (!has_own_profile() || LOAD(process.unforked->dumping_thread)) return;
  if (save_for(SNAPSHOT, true)) SYSTEM(rt_sigtimedwait, &requests, NULL, &at_once, sizeof requests);
}

static void on_signal(int number, siginfo_t *details, void *context) {
  int error = errno;
  bool is_ours = details->si_code == SI_TIMER && process.unforked->deferrals;
  if (is_ours) SYSTEM(timer_delete, details->si_timerid);
  if (number == SNAPSHOT) {
    save_snapshot();
    restart_interrupted_call(context);
  } else {
    // The program must not run past a fault, or past a signal that it sent itself.
    bool is_sent_by_itself = !is_ours && details->si_pid == SYSTEM(getpid);
    bool can_wait = !(BIT(number) & CRASHES) && !is_sent_by_itself;
    if (!has_own_profile() || save_for(number, can_wait)) die_of(number);
  }
  errno = error;
}

void watch_signals(void) {
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    if (!is_watched(number) || NEXT(sigaction)(number, NULL, &action)) continue;
    if (action.sa_handler == SIG_DFL || BIT(number) & RUNTIME_CRASHES) stand_in_for_default(number);
  }
}

// Takes the handlers that were set and replaced, and returns what to report as the latter.
static sighandler_t after_change(int number, sighandler_t wanted, sighandler_t replaced) {
  if (process.state == RECORDING && wanted == SIG_DFL && is_watched(number))
    stand_in_for_default(number);
  return (void *)replaced == (void *)on_signal ? SIG_DFL : replaced;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  sighandler_t wanted = action ? action->sa_handler : SIG_ERR;
  int status = NEXT(sigaction)(number, action, old);
  if (status) return status;
  sighandler_t replaced = old ? old->sa_handler : SIG_ERR;
  if (after_change(number, wanted, replaced) != replaced && old)
    *old = (struct sigaction){.sa_handler = SIG_DFL};
  return 0;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
  return after_change(number, handler, NEXT(signal)(number, handler));
}

// What `signal` stands for in strict ISO C.
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return after_change(number, handler, NEXT(__sysv_signal)(number, handler));
}
