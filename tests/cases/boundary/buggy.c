#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* The format comes from input. */
void log_line(const char *format, char *argument) {
  char line[64];
  snprintf(line, sizeof line, format, argument);
  __asm__ volatile("" : : "r"(line) : "memory");
}

/* A heap overflow stays in unsafe memory, but reaches a FILE there. */
void overflow_into_file(char *value, int buggy) {
  char **table = malloc(472);
  FILE *log = fopen("/dev/null", "w");
  fputs("started\n", log);
  volatile long index = buggy ? &log->_IO_write_ptr - table : 0;
  table[index] = value;
  table[index + 1] = value + 32;
  fputs("AAAAAAAA", log);
  __asm__ volatile("" : : "r"(table) : "memory");
}

/* `size - used` wraps. */
void append_address(char *buffer, long size, long used) {
  unsigned address = 0x04030201;
  inet_ntop(AF_INET, &address, buffer + used,
            (socklen_t)(size - labs(used) % 4096 - (used ? size + 1 : 0)));
}

/* The first buffer's length is too large, and the second message's iovec
 * follows it. */
void receive_two(char *target, int buggy) {
  struct {
    char first[64];
    struct iovec parts[2];
    struct mmsghdr headers[2];
    char second[8];
  } *state = calloc(1, sizeof *state);
  struct {
    char fill[64];
    struct iovec parts[2];
  } packet = {{0}, {{0, 0}, {target, 8}}};
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  send(ends[0], &packet, sizeof packet, 0);
  send(ends[0], "AAAAAAAA", 8, 0);
  state->parts[0] = (struct iovec){state->first, buggy ? 96 : 64};
  state->parts[1] = (struct iovec){state->second, 8};
  for (int i = 0; i < 2; i++)
    state->headers[i].msg_hdr =
        (struct msghdr){.msg_iov = &state->parts[i], .msg_iovlen = 1};
  recvmmsg(ends[1], state->headers, 2, 0, NULL);
}
