#include <string.h>
#include <unistd.h>

void put_plain(char *buffer, long offset) { buffer[offset] = 0x11; }

void put_with_libc(char *buffer, long offset) {
  static char *(*volatile copy)(char *, const char *, size_t) = strncpy;
  copy(buffer + offset, "\x11", 1);
}

void put_with_kernel(char *buffer, long offset) {
  int ends[2];
  if (pipe(ends) != 0 || write(ends[1], "\x11", 1) != 1 ||
      read(ends[0], buffer + offset, 1) != 1)
    _exit(2);
}

/* The write runs past the end of the local, over where a return address is. */
__attribute__((noinline)) static int overflow(unsigned long length) {
  char local[16];
  char *volatile start = local;
  memset(start, 0x11, length);
  return local[0];
}

/* The neighbour gives the overflow somewhere to land in the mirror. */
int smash_stack(unsigned long length) {
  volatile char neighbour[256];
  neighbour[length % 256] = 0;
  return overflow(length) + neighbour[length % 256] * 0;
}
