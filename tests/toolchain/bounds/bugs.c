/* Each function is given a buffer, a larger one, and a length to believe. */

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

void c_copy_from(char *buffer, char *large, size_t length) {
  memcpy(large, buffer, length);
}

void c_copy_to(char *buffer, char *large, size_t length) {
  memmove(buffer, large, length);
}

void c_fill(char *buffer, char *large, size_t length) {
  memset(buffer, *large, length);
}

void c_strcpy(char *buffer, char *large, size_t length) {
  large[length - 1] = 0;
  strcpy(buffer, large);
}

void c_sprintf(char *buffer, char *large, size_t length) {
  sprintf(buffer, "%.*s", (int)length - 1, large);
}

void c_fread(char *buffer, char *large, size_t length) {
  FILE *zeros = fopen("/dev/zero", "r");
  *large = (char)fread(buffer, 1, length, zeros);
}

void c_write(char *buffer, char *large, size_t length) {
  int ends[2];
  if (pipe(ends) == 0 && write(ends[1], buffer, length) > 0)
    *large = (char)read(ends[0], large, length);
}

void c_writev(char *buffer, char *large, size_t length) {
  int ends[2];
  struct iovec part = {buffer, length};
  if (pipe(ends) == 0 && writev(ends[1], &part, 1) > 0)
    *large = (char)read(ends[0], large, length);
}

char c_look_up(const char *table, size_t index) { return table[index]; }
