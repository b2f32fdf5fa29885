// `leaks CASE` leaves blocks behind. Those from a function named lose_* leak, and no others.
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct node {
  struct node *next, *previous;
  char *text;
};

static sem_t ready;
void *volatile kept[16];
__thread void *volatile kept_by_thread;

SITE void *keep(size_t size) {
  void *block = malloc(size);
  USE(block);
  return block;
}

SITE void lose_plain(void) {
  for (int round = 0; round < 5; round++) USE(malloc(201000));
  USE(malloc(24)); // the pointer to the top of glibc's heap is in its last word
}

SITE void lose_text(struct node *node) { node->text = malloc(100); }

SITE void lose_list(void) {
  struct node *head = NULL;
  for (int round = 0; round < 10; round++) {
    struct node *node = calloc(1, sizeof *node);
    node->next = head;
    lose_text(head = node);
  }
  USE(head);
}

SITE void lose_cycle(void) {
  struct node *one = calloc(1, sizeof *one);
  one->next = one->previous = calloc(1, sizeof *one);
  one->next->next = one;
  USE(one);
}

// The array's memory becomes a block that is kept, and never written.
SITE void lose_behind_stale_pointers(void) {
  void **array = keep(4096);
  for (int at = 0; at < 512; at++) array[at] = malloc(40);
  USE(array);
  free(array);
  kept[15] = keep(4096);
}

SITE void *lose_in_thread(void *unused) {
  void *volatile local = malloc(777);
  USE(local);
  return unused;
}

static void start(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  while (sem_wait(&ready)) continue;
}

static void *hold_on_stack(void *unused) {
  void *volatile local = keep(11);
  kept_by_thread = keep(12);
  sem_post(&ready);
  struct epoll_event event;
  epoll_wait(epoll_create1(0), &event, 1, -1);
  fputs("epoll_wait was interrupted\n", stderr);
  return unused ? local : NULL;
}

SITE uintptr_t hidden_block(size_t size) { return ~(uintptr_t)keep(size); }

SITE void wipe_stack(void) {
  char room[8192] = {0};
  USE(room);
}

static void *hold_in_registers(void *unused) {
  uintptr_t one = hidden_block(13), other = hidden_block(14);
  wipe_stack();
  sem_post(&ready);
  __asm__ volatile("not %1; movq %1, %%xmm7; xor %1, %1; not %0; 1: pause; jmp 1b"
                   : "+b"(one), "+c"(other));
  return unused;
}

static void *resize_for_ever(void *unused) {
  void **table = keep(64);
  table[0] = keep(15);
  sem_post(&ready);
  for (size_t round = 0;; round++) {
    table = realloc(table, 64 + round % 7 * 40000);
    void *passing = keep(round % 100 + 1);
    free(passing);
  }
  return unused;
}

SITE void hold_in_odd_places(void) {
  static struct __attribute__((packed)) packed {
    char tag;
    struct packed *next;
  } packed;
  kept[0] = (char *)keep(100) + 60;
  kept[1] = (void *)((uintptr_t)keep(100) | 0xfff1UL << 48);
  kept[2] = keep(0);
  kept_by_thread = keep(21);
  packed.next = keep(sizeof packed);
  packed.next->next = keep(sizeof packed);
  USE(&packed);
  pthread_key_t key;
  pthread_key_create(&key, NULL);
  pthread_setspecific(key, keep(22));
  putenv(strcpy(keep(23), "HOME=/"));

  size_t reserved = 64UL << 30;
  char *sparse = mmap(NULL, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (sparse != MAP_FAILED) *(void **)(sparse + reserved / 2) = keep(31);
  void **shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  *shared = keep(32);
  void **guarded = kept[3] = valloc(3 * 4096);
  guarded[512] = keep(33);
  mprotect(guarded + 512, 4096, PROT_NONE);
  *(void **)sbrk(4096) = keep(34);

  int ends[2];
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = keep(35)};
  if (!pipe(ends)) epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event);
  event.data.ptr = NULL;
  void **roomy = kept[4] = keep(9);
  roomy[malloc_usable_size(roomy) / sizeof *roomy - 1] = keep(36);
}

static void *exit_later(void *unused) {
  usleep(20000);
  exit(0);
  return unused;
}

int main(int count, char **words) {
  const char *name = count > 1 ? words[1] : "";
  pthread_t thread;
  sem_init(&ready, 0, 0);
  if (!strcmp(name, "kinds")) {
    lose_behind_stale_pointers();
    lose_list();
    lose_cycle();
    pthread_create(&thread, NULL, lose_in_thread, NULL);
    pthread_join(thread, NULL);
  } else if (!strcmp(name, "places")) {
    hold_in_odd_places();
  } else if (!strcmp(name, "threads")) {
    start(hold_on_stack);
    start(hold_in_registers);
    start(resize_for_ever);
    start(resize_for_ever);
    usleep(20000);
  } else if (!strcmp(name, "fork")) {
    kept[0] = keep(50);
    if (fork()) return wait(NULL) < 0;
    kept[0] = keep(51);
    lose_plain();
    _exit(0);
  } else if (!strcmp(name, "sandbox")) {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  }
  lose_plain();
  if (!strcmp(name, "exit")) {
    void *local = keep(41);
    usleep(1);
    if (count == 2) exit(0);
    free(local);
  } else if (!strcmp(name, "main-ends-first")) {
    wipe_stack();
    pthread_create(&thread, NULL, exit_later, NULL);
    pthread_exit(NULL);
  } else if (!strcmp(name, "killed")) {
    kill(getpid(), 9);
  }
  return 0;
}
