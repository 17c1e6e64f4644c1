// A host that is linked against both libraries. It prints "ok" if it survives.

#include "guest.h"

#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIZE = 64, THREADS = 8, DEEP = 40 };

static void fill(char *bytes) {
  guest_fill(bytes, SIZE);
  assert(memcmp(bytes, "a\1cdefghabc", 11) == 0 && bytes[SIZE - 1] == 'h');
}

static void *memory(void *unused) {
  static char global[SIZE];
  static _Thread_local char per_thread[SIZE];
  char local[SIZE], *block = malloc(SIZE);
  char *mapped =
      mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  char *places[] = {global, per_thread, local, block, mapped};
  for (size_t index = 0; index < sizeof places / sizeof *places; ++index)
    fill(places[index]);
  free(block);
  munmap(mapped, SIZE);
  assert(guest_sum(1, 2, 3, 4, 5, 6, 0.5) == 21.5 && guest_survives_panic());
  assert(other_work(false) == 8 && guest_count() > 0);
  return unused;
}

static void blocks(void) {
  char *greeting = guest_greeting(7), *described = guest_describe(8);
  assert(!strcmp(greeting, "hello 7") && !strcmp(described, "number 8"));
  free(realloc(greeting, 5000));
  free(described);
  char *shouted = guest_shout(strdup("hey"));
  assert(strlen(shouted) == 1003);
  free(shouted);
}

static void threads(void) {
  for (int round = 0; round < 50; ++round) {
    pthread_t all[THREADS];
    for (int index = 0; index < THREADS; ++index)
      assert(pthread_create(&all[index], 0, memory, 0) == 0);
    for (int index = 0; index < THREADS; ++index)
      pthread_join(all[index], 0);
  }
}

static void *fill_for_another(void *bytes) {
  fill(bytes);
  return 0;
}

/// The host's frames lie between the library's, and stay the host's.
static void nest(int depth, void *outer) {
  char local[SIZE];
  fill(local);
  fill(outer);
  if (depth < 5) {
    pthread_t helper;
    pthread_create(&helper, 0, fill_for_another, local);
    pthread_join(helper, 0);
  }
  if (depth < DEEP)
    guest_nest(depth + 1, nest, local);
}

static jmp_buf landing;

static void jump_out(int depth, void *unused) {
  if (depth == 3)
    longjmp(landing, 1);
  guest_nest(depth + 1, jump_out, unused);
}

/// Writes where the frames were that a jump has left.
static void fill_deep(void) {
  char deep[100][SIZE];
  for (int index = 0; index < 100; ++index)
    fill(deep[index]);
}

static void on_signal(int number) { memory(&number); }

static void raise_signal(int depth, void *unused) { raise(SIGUSR1); }

static void on_own_stack(void) {
  char local[SIZE];
  guest_nest(DEEP - 1, nest, local);
}

static void control(void) {
  char local[SIZE];
  guest_nest(0, nest, local);
  if (!setjmp(landing))
    guest_nest(0, jump_out, 0);
  fill_deep();

  struct sigaction before;
  sigaction(SIGSEGV, 0, &before);
  assert(before.sa_handler == SIG_DFL);
  signal(SIGUSR1, on_signal);
  guest_nest(0, raise_signal, 0);

  ucontext_t here, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  fiber.uc_link = &here;
  makecontext(&fiber, on_own_stack, 0);
  swapcontext(&here, &fiber);
}

static void *enter_and_wait(void *barrier) {
  memory(0);
  pthread_barrier_wait(barrier);
  pause();
  return 0;
}

static void forks(void) {
  pthread_barrier_t barrier;
  pthread_t waiting;
  pthread_barrier_init(&barrier, 0, 2);
  pthread_create(&waiting, 0, enter_and_wait, &barrier);
  pthread_barrier_wait(&barrier);
  if (fork() == 0) {
    threads();
    blocks();
    _exit(0);
  }
  int status = -1;
  wait(&status);
  assert(status == 0);
}

int main(int count, char **words) {
  const char *wanted = words[1];
  if (!strcmp(wanted, "memory"))
    memory(0);
  else if (!strcmp(wanted, "blocks"))
    blocks();
  else if (!strcmp(wanted, "threads"))
    threads();
  else if (!strcmp(wanted, "control"))
    control();
  else if (!strcmp(wanted, "forks"))
    forks();
  else if (!strcmp(wanted, "outer-local"))
    guest_show_local(guest_touch);
  else if (!strcmp(wanted, "other"))
    other_work(true);
  else
    guest_attack(wanted, count > 2);
  puts("ok");
}
