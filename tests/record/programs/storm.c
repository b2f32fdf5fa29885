// Threads that allocate, and free each other's blocks, while signals arrive.
// Usage: storm ROUNDS FORKS. With 0 rounds it goes on until it is ended.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, SLOTS = 64 };
#define APART __attribute__((noinline)) static

static long rounds;
static char *slots[SLOTS];
static void *volatile sink;

APART void *kept(void) { return malloc(200000); }
APART char *busy(void) { return malloc(96); }
APART char *idle(void) { return malloc(96); }
APART char *large(void) { return malloc(140000); }
APART void *in_child(void) { return malloc(50); }

static void *work(void *unused) {
  for (long round = 0; !rounds || round < rounds; round++) {
    char *block = busy();
    *(volatile char *)block = 1;
    free(__atomic_exchange_n(&slots[round % SLOTS], block, __ATOMIC_ACQ_REL));
    free(__atomic_exchange_n(&slots[round * 7 % SLOTS], idle(), __ATOMIC_ACQ_REL));
    if (round % 100 == 0) free(large());
  }
  return unused;
}

static void on_tick(int number) { (void)number; }

int main(int count, char **words) {
  pthread_t workers[THREADS];
  sigset_t all;
  rounds = atol(words[1]);
  sink = kept();
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  for (int number = 0; number < THREADS; number++) pthread_create(&workers[number], 0, work, 0);
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL); // so that they land in the middle of the work
  if (write(1, "ready\n", 6) < 0) return 1;
  for (int forks = count > 2 ? atoi(words[2]) : 0; forks--; wait(NULL)) {
    if (fork()) continue;
    free(in_child());
    _exit(0);
  }
  for (int number = 0; number < THREADS; number++) pthread_join(workers[number], NULL);
  for (int number = 0; number < SLOTS; number++) free(slots[number]);
  return 0;
}
