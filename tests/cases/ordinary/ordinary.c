/* A correct library. Each section serves the program it names. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())

/* c_callbacks, c_unwind */

typedef long (*callback)(void *data, long value);
static callback stored;
static void *stored_data;

long call_plus_one(callback f, void *data, long value) {
  return f(data, value) + 1;
}

void store_callback(callback f, void *data) {
  stored = f;
  stored_data = data;
}

long call_stored(long value) { return stored(stored_data, value); }

static void *call_stored_in_place(void *value) {
  *(long *)value = call_stored(*(long *)value);
  return NULL;
}

long call_stored_on_thread(long value) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, call_stored_in_place, &value) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  return value;
}

/* c_arguments */

struct pair {
  long count;
  double mean;
};
struct block {
  long words[5];
};

struct pair add_sample(struct pair p, double sample) {
  return (struct pair){p.count + 1,
                       (p.mean * p.count + sample) / (p.count + 1)};
}

struct block reversed(struct block in) {
  struct block out;
  for (int i = 0; i < 5; i++)
    out.words[i] = in.words[4 - i];
  return out;
}

long digits(long a, long b, long c, long d, long e, long f, long g, long h,
            long i) {
  long all[] = {a, b, c, d, e, f, g, h, i}, number = 0;
  for (int n = 0; n < 9; n++)
    number = number * 10 + all[n];
  return number;
}

double weighted_sum(int count, ...) {
  va_list args;
  double sum = 0;
  va_start(args, count);
  for (int i = 1; i <= count; i++)
    sum += i * va_arg(args, double);
  va_end(args);
  return sum;
}

int format_into(char *out, size_t size, const char *format, ...) {
  va_list args;
  va_start(args, format);
  int length = vsnprintf(out, size, format, args);
  va_end(args);
  return length;
}

/* c_longjmp_loop */

static __attribute__((noinline)) long read_digits(jmp_buf failed,
                                                  const char *text, long sum) {
  if (!*text)
    return sum;
  if (!isdigit((unsigned char)*text))
    longjmp(failed, *text);
  return read_digits(failed, text + 1, sum * 10 + (*text - '0'));
}

/* Returns 0, or the first character that is not a digit. */
int parse_number(const char *text, long *out) {
  jmp_buf failed;
  switch (setjmp(failed)) {
  case 0:
    *out = read_digits(failed, text, 0);
    return 0;
  default:
    return text[strspn(text, "0123456789")];
  }
}

long count_failures(const char *text, long attempts) {
  jmp_buf failed;
  volatile long failures = 0;
  for (volatile long i = 0; i < attempts; i++) {
    if (setjmp(failed))
      failures++;
    else
      read_digits(failed, text, 0);
  }
  return failures;
}

/* c_process_state */

static __thread long thread_total;

long add_to_thread_total(long amount) { return thread_total += amount; }

int swap_errno(int value) {
  int old = errno;
  errno = value;
  return old;
}

int variable_equals(const char *name, const char *expected) {
  const char *value = getenv(name);
  return value && strcmp(value, expected) == 0;
}

int local_hour(time_t when) { return localtime(&when)->tm_hour; }

long sum_table(const int *table, size_t length) {
  long sum = 0;
  while (length--)
    sum += *table++;
  return sum;
}

/* c_allocations */

int filled_page(void **out, size_t *length, int byte) {
  int error = posix_memalign(out, 4096, 4096);
  if (error)
    return error;
  memset(*out, byte, *length = 4096);
  return 0;
}

char *joined(const char *left, const char *right) {
  char *text = malloc(strlen(left) + strlen(right) + 1);
  CHECK(text);
  return strcat(strcpy(text, left), right);
}

size_t consume_string(char *text) {
  size_t length = strlen(text);
  free(text);
  return length;
}

/* c_stream */

struct stream {
  const char *next_in;
  size_t avail_in;
  char *next_out;
  size_t avail_out;
  struct state *state;
};
struct state {
  struct stream *owner;
  size_t *total;
};

void stream_open(struct stream *s, size_t *total) {
  CHECK(s->state = malloc(sizeof *s->state));
  *s->state = (struct state){s, total};
}

void stream_upcase(struct stream *s) {
  CHECK(s->state->owner == s);
  for (; s->avail_in && s->avail_out;
       s->avail_in--, s->avail_out--, ++*s->state->total)
    *s->next_out++ = toupper((unsigned char)*s->next_in++);
}

void stream_close(struct stream *s) {
  free(s->state);
  s->state = NULL;
}

void scatter(const char *from, const struct iovec *parts, int count) {
  for (int i = 0; i < count; from += parts[i++].iov_len)
    memcpy(parts[i].iov_base, from, parts[i].iov_len);
}

/* c_dlsym */

int square_calls;

void fill_squares(long *out, size_t length) {
  square_calls++;
  for (size_t i = 0; i < length; i++)
    out[i] = i * i;
}

/* c_signal_handler */

static atomic_uint *_Atomic signal_count;

static void count_signal(int number) {
  (void)number;
  atomic_fetch_add(signal_count, 1);
}

void count_alarms_in(atomic_uint *count) {
  struct sigaction action = {.sa_handler = count_signal};
  signal_count = count;
  CHECK(sigaction(SIGALRM, &action, NULL) == 0);
}

void alarm_now(void) { CHECK(raise(SIGALRM) == 0); }

void alarm_after(long microseconds) {
  struct itimerval timer = {.it_value = {0, microseconds}};
  CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* c_constructor_thread. The variable keeps the thread out of the other
 * programs. */

static pthread_t early_thread;
static sem_t job_ready;
static int early_started;

static __attribute__((noinline)) void finish_with(long result) {
  pthread_exit((void *)result);
}

static void *await_job(void *unused) {
  while (sem_wait(&job_ready) != 0) {
  }
  finish_with(call_stored(14));
  return unused;
}

__attribute__((constructor)) static void start_early_thread(void) {
  if (!getenv("START_EARLY_THREAD"))
    return;
  CHECK(sem_init(&job_ready, 0, 0) == 0);
  early_started = pthread_create(&early_thread, NULL, await_job, NULL) == 0;
}

long run_on_early_thread(callback f, void *data) {
  void *result;
  CHECK(early_started);
  store_callback(f, data);
  CHECK(sem_post(&job_ready) == 0 && pthread_join(early_thread, &result) == 0);
  return (long)result;
}

/* c_fork_atexit */

static const char *farewell;

static void say_farewell(void) { puts(farewell); }

void print_at_exit(const char *text) {
  farewell = text;
  CHECK(atexit(say_farewell) == 0);
}

pid_t fork_and_mark(int *in_child) {
  pid_t pid = fork();
  *in_child = pid == 0;
  return pid;
}
