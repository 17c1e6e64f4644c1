#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void poke(size_t address) { *(volatile char *)address = 'X'; }

char peek(size_t address) { return *(volatile char *)address; }

void smash_canary(size_t length) {
  char buffer[16];
  volatile char *cursor = buffer;
  while (length--)
    *cursor++ = 'X';
}

int recurse(int depth) {
  volatile char frame[256] = {0};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

void insist(int claim) { assert(claim); }

void trap(void) { __builtin_trap(); }

int count_globally(void) {
  static int count;
  return ++count;
}

int count_locally(void) {
  static __thread int count;
  return ++count;
}

char *keep(const char *text) { return strdup(text); }

int call_back(int (*function)(int), int argument) { return function(argument); }

static int compare(const void *left, const void *right) {
  return *(const char *)left - *(const char *)right;
}

/* What an ordinary library does with libc. Returns 0, or the failing line. */
int use_libc(void) {
  char *text = calloc(8, 8);
  text = realloc(text, 100000);
  snprintf(text, 64, "%c%.1f", toupper('a'), 2.5);
  qsort(text, strlen(text), 1, compare);
  if (strcmp(text, ".25A") != 0)
    return __LINE__;
  free(text);

  errno = 0;
  if (strtol("99999999999999999999", NULL, 10) < 0 || errno != ERANGE)
    return __LINE__;

  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  if (pthread_rwlock_wrlock(&lock) || pthread_rwlock_unlock(&lock))
    return __LINE__;

  jmp_buf escape;
  if (!setjmp(escape))
    longjmp(escape, 1);
  return 0;
}
