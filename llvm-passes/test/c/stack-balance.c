// The room for unsafe locals is given back by longjmp and by the end of an
// array's scope. Each loop would otherwise use several gigabytes of it.
// RUN: %confined-cc -O0 %s -o %t && %t
// RUN: %confined-cc -O2 %s -o %t && %t

#include <assert.h>
#include <setjmp.h>
#include <stdint.h>

enum { ROUNDS = 100000, SIZE = 50000 };
static jmp_buf resume;
static char *volatile seen;

__attribute__((noinline)) static void abandon(void) {
  char buffer[SIZE];
  seen = buffer;
  longjmp(resume, 1);
}

__attribute__((noinline)) static void jumps(void) {
  for (volatile int round = 0; round < ROUNDS; round++)
    if (!setjmp(resume))
      abandon();
}

__attribute__((noinline)) static int depth(int levels) {
  _Alignas(256) char mine[3] = {(char)levels};
  seen = mine;
  assert((uintptr_t)seen % 256 == 0);
  int below = levels ? depth(levels - 1) : 0;
  return below + (mine[0] == (char)levels);
}

int main(int argc, char **argv) {
  jumps();
  for (int round = 0; round < ROUNDS; round++) {
    char array[SIZE + argc];
    seen = array;
    array[SIZE] = 7;
    if (!setjmp(resume))
      abandon();
    assert(depth(2) == 3 && array[SIZE] == 7);
  }
  assert(depth(1000) == 1001);
}
