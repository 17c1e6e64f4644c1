/* A correct library with unusual control flow. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

typedef long (*callback)(long);

long call(callback f, long value) { return f(value); }

static __thread jmp_buf *innermost;

/* Returns what `f` returns, or what `throw_value` is given meanwhile. */
long catch_value(callback f, long value) {
  jmp_buf here, *outer = innermost;
  innermost = &here;
  long result = setjmp(here);
  if (result == 0)
    result = f(value);
  innermost = outer;
  return result;
}

void throw_value(int value) { longjmp(*innermost, value); }

static sigjmp_buf interrupted;

static void leave_handler(int number) { siglongjmp(interrupted, number); }

/* Runs `f` until a timer's handler jumps out of it. */
int interrupt(callback f) {
  signal(SIGALRM, leave_handler);
  int number = sigsetjmp(interrupted, 1);
  if (number == 0) {
    ualarm(2000, 0);
    f(0);
  }
  return number;
}

void tick(void (*handler)(int), long microseconds) {
  struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &timer, 0);
}

static char *barrier;

static void open_barrier(int number, siginfo_t *info, void *context) {
  if (info->si_addr != barrier)
    abort();
  mprotect(barrier, 4096, PROT_READ | PROT_WRITE);
}

/* A page that faults once, as a collector's write barrier does. */
char *barrier_page(void) {
  struct sigaction action = {.sa_sigaction = open_barrier,
                             .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, 0);
  return barrier = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static callback coroutine_body;
static long coroutine_result;

static void run_body(void) { coroutine_result = coroutine_body(20); }

long call_on_own_stack(callback f) {
  enum { SIZE = 1 << 18 };
  ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = malloc(SIZE), .ss_size = SIZE};
  inside.uc_link = &outside;
  coroutine_body = f;
  makecontext(&inside, run_body, 0);
  swapcontext(&outside, &inside);
  free(inside.uc_stack.ss_sp);
  return coroutine_result;
}

void end_thread(long value) { pthread_exit((void *)value); }

long call_on_thread(callback f, long value) {
  pthread_t thread;
  void *result = 0;
  if (pthread_create(&thread, 0, (void *(*)(void *))f, (void *)value) == 0)
    pthread_join(thread, &result);
  return (long)result;
}

long call_in_child(callback f) {
  int status = -1;
  pid_t child = fork();
  if (child == 0)
    _exit(f(0));
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

struct __attribute__((aligned(64))) wide {
  long words[12];
};

typedef long (*many)(long, long, long, long, long, long, long, struct wide,
                     double);

long pass_on(many f, long a, long b, long c, long d, long e, long g, long h,
             struct wide block, double last) {
  volatile uintptr_t address = (uintptr_t)&block;
  return address % 64 == 0 ? f(a, b, c, d, e, g, h, block, last) : -1;
}

__attribute__((ms_abi)) long windows_digits(long a, long b, long c, long d,
                                            long e) {
  return (((a * 10 + b) * 10 + c) * 10 + d) * 10 + e;
}

long fill_local(void (*fill)(long *)) {
  long local = 0;
  fill(&local);
  return local;
}

long recurse(long depth) {
  volatile char frame[512] = {1};
  return frame[0] ? recurse(depth + 1) + frame[depth % 512] : 0;
}
