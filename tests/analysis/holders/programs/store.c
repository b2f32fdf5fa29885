// `store` builds a small database in C and ends. `store serve` adds entries for each line of input.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))

struct entry {
  struct entry *next;
  struct table *table;
  char *value;
};
struct table {
  struct entry **buckets;
  long count;
};
struct client {
  struct client *next, *previous;
  struct table *selected;
  struct entry *found;
  char *reply;
};
struct server {
  struct table *table;
  struct client *clients;
} g_server;
struct entry *g_newest;

SITE void *filled(size_t size) { return memset(malloc(size), 1, size); }

SITE void put(struct table *table) {
  struct entry *entry = malloc(sizeof *entry), **bucket = &table->buckets[table->count++ % 64];
  *entry = (struct entry){*bucket, table, filled(1000)};
  g_newest = *bucket = entry;
}

SITE void accept_client(void) {
  struct client *client = malloc(sizeof *client);
  *client = (struct client){g_server.clients, NULL, g_server.table, g_newest, malloc(20000)};
  if (client->next) client->next->previous = client;
  g_server.clients = client;
}

static int started[2];

static void *work(void *unused) {
  struct table scratch = {calloc(64, sizeof(void *)), 0};
  for (int round = 0; round < 50; round++) put(&scratch);
  if (write(started[1], &scratch, 1) > 0) pause();
  return scratch.count ? unused : scratch.buckets;
}

int main(int count, char **words) {
  pthread_t worker;
  char letter;
  alarm(300); // so that a failing test does not wait for ever
  if (pipe(started) || pthread_create(&worker, NULL, work, NULL) || read(*started, &letter, 1) < 1) return 1;
  g_server.table = calloc(1, sizeof *g_server.table);
  g_server.table->buckets = calloc(64, sizeof(void *));
  for (int round = 0; round < 500; round++) put(g_server.table);
  for (int round = 0; round < 10; round++) accept_client();

  struct epoll_event event = {.events = EPOLLIN};
  int input = epoll_create1(0);
  epoll_ctl(input, EPOLL_CTL_ADD, 0, &event);
  while (count > 1 && words[1] && write(1, "ready\n", 6) > 0) {
    if (epoll_wait(input, &event, 1, -1) < 0) return 1;
    if (read(0, &letter, 1) < 1) break;
    for (int round = 0; round < 100; round++) put(g_server.table);
  }
  return 0;
}
