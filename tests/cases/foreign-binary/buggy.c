/* A C library that trusts the offset it is given. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

void put(char *buffer, long offset) { buffer[offset] = 0x11; }

unsigned char get(const char *buffer, long offset) { return buffer[offset]; }

void put_after(void (*callback)(void), char *buffer, long offset) {
  callback();
  buffer[offset] = 0x11;
}

static void *put_here(void *target) {
  *(char *)target = 0x11;
  return 0;
}

void put_on_thread(char *buffer, long offset) {
  pthread_t thread;
  pthread_create(&thread, 0, put_here, buffer + offset);
  pthread_join(thread, 0);
}

void discard_page(char *buffer, long offset) {
  uintptr_t page = ((uintptr_t)buffer + offset + 4095) & ~(uintptr_t)4095;
  madvise((void *)page, 4096, MADV_DONTNEED);
}
