// A confined object runs in a program or library that has no runtime.
// RUN: %confined-cc -O0 -g %s -o %t && %t
// RUN: %confined-cc -O2 -fcommon -no-pie -fno-pic %s -o %t && %t
// RUN: %confined-cc -O2 -fPIC -shared -Wl,-z,defs %s -o %t.so
// RUN: clang %t.so -o %t && %t

#include <assert.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int common[4];
static _Thread_local char text[32];

static void format(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  vsprintf(text, pattern, values);
  va_end(values);
}

static void *work(void *result) {
  int written = 0;
  format("%d%%n %s%n", 42, "words", &written);
  *(int *)result = written == 10 && strcmp(text, "42%n words") == 0;
  return 0;
}

int main(int argc, char **argv) {
  void (*volatile release)(void *) = free;
  release(malloc(8));
  int (*volatile print)(char *, size_t, const char *, ...) = snprintf;
  print(text, sizeof text, "%d %d %d %d %.1f", 1, 2, 3, 4, 5.5);
  assert(strcmp(text, "1 2 3 4 5.5") == 0 && fflush(stdout) == 0);
  pthread_t thread;
  pthread_create(&thread, 0, work, &common[argc]);
  pthread_join(thread, 0);
  assert(common[1]);
}
