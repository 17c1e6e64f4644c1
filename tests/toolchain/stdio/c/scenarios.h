#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

int __sprintf_chk(char *buffer, int level, size_t size, const char *format,
                  ...);

/* Keeps the compiler from looking into a format or a pointer. */
static inline void *opaque(const void *pointer) {
  const void *volatile hidden = pointer;
  return (void *)hidden;
}

/* Runs the function of that name, if it is the one that was asked for. */
#define SCENARIO(function, ...)                                                \
  if (strcmp(name, #function) == 0)                                            \
  return function(__VA_ARGS__), true
