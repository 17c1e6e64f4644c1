// A threaded host that loads and unloads a library again and again. A second
// argument names a victim for the last round.

#include "guest.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// More than the address space would hold, if unloading kept any of it.
enum { ROUNDS = 60 };

static void *library;
static pthread_barrier_t turn;

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

static void *work(void *unused) {
  for (int round = 0; round < ROUNDS; ++round) {
    char bytes[16];
    pthread_barrier_wait(&turn);
    CALL(guest_fill)(bytes, sizeof bytes);
    assert(bytes[15] == 'h' && CALL(guest_count)() == 1);
    pthread_barrier_wait(&turn);
  }
  // The thread ends after the library has gone.
  pthread_barrier_wait(&turn);
  return unused;
}

int main(int count, char **words) {
  pthread_t worker;
  pthread_barrier_init(&turn, 0, 2);
  pthread_create(&worker, 0, work, 0);
  for (int round = 0; round < ROUNDS; ++round) {
    library = dlopen(words[1], RTLD_NOW);
    assert(library);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    char *greeting = CALL(guest_greeting)(1);
    if (count > 2 && round == ROUNDS - 1)
      CALL(guest_attack)(words[2], false);
    dlclose(library);
    assert(!strcmp(greeting, "hello 1"));
    free(greeting);
  }
  pthread_barrier_wait(&turn);
  pthread_join(worker, 0);
  puts("ok");
}
