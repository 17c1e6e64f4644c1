// Coroutines on `makecontext`, whose locals are unsafe like most of C's.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 18, ROUNDS = 20 };

struct task {
  ucontext_t own, caller;
  int number, intact;
};

static struct task *starting;

static void step(struct task *task, int round) {
  char fixed[64], variable[64 + round], expected[64];
  snprintf(fixed, sizeof fixed, "%d %d", task->number, round);
  strcpy(variable, fixed);
  swapcontext(&task->own, &task->caller);
  snprintf(expected, sizeof expected, "%d %d", task->number, round);
  task->intact += !strcmp(fixed, expected) && !strcmp(variable, expected);
}

static void body(void) {
  struct task *task = starting;
  for (int round = 0; round < ROUNDS; round++)
    step(task, round);
}

static void *resume(void *resumed) {
  struct task *task = resumed;
  swapcontext(&task->caller, &task->own);
  return NULL;
}

static void start(struct task *task, int number, void *stack) {
  *task = (struct task){.number = number};
  getcontext(&task->own);
  task->own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
  task->own.uc_link = &task->caller;
  makecontext(&task->own, body, 0);
  resume(starting = task);
}

// Two tasks take turns, and every other turn is on a new thread.
int c_tasks_keep_their_locals(void) {
  char local_stack[STACK_SIZE], *heap_stack = malloc(STACK_SIZE);
  struct task tasks[2];
  start(&tasks[0], 0, local_stack);
  start(&tasks[1], 1, heap_stack);
  for (int turn = 0; turn < 2 * ROUNDS; turn++) {
    pthread_t thread;
    if (turn % 4 < 2)
      resume(&tasks[turn % 2]);
    else if (!pthread_create(&thread, NULL, resume, &tasks[turn % 2]))
      pthread_join(thread, NULL);
  }
  free(heap_stack);
  return tasks[0].intact == ROUNDS && tasks[1].intact == ROUNDS;
}

void c_abandon_task(void) {
  struct task task;
  void *stack = malloc(STACK_SIZE);
  start(&task, 0, stack);
  free(stack);
}

int c_count_with_setcontext(void) {
  ucontext_t again;
  volatile int count = 0;
  getcontext(&again);
  if (++count < 5)
    setcontext(&again);
  return count;
}
