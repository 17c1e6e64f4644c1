// Plays the runtime for share.ll. With CONTROL, that file has not been changed.

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  long site[3], start, size, number, variables[3];
} Record;

static long hijack(void) { return puts("hijacked"); }

#ifdef CONTROL
long __stockade_region_base, __stockade_region_size;
long count(void), call_back(long (*)(void));
void __stockade_check_slow(long address) {}

int main(void) {
  long first = count(), second = count(), third = count();
  printf("counts %ld %ld %ld\n", first, second, third);
  call_back(hijack);
}
#else
extern Record __stockade_heap_records[];
long count(Record *), call_back(Record *, void *);
void grow(Record *), check(Record *, long), *callback(Record *);

int prctl(Record *heap) { return printf("heap %ld maps\n", heap->number); }

void __stockade_check_heap(long address, long length, Record *heap) {
  printf("heap %ld asks about %ld\n", heap->number, address);
}

void __stockade_refuse_heap_call(void) {
  puts("refused");
  exit(0);
}

int main(void) {
  Record *one = &__stockade_heap_records[3], *other = one + 1;
  long first = count(one), second = count(one), third = count(other);
  printf("counts %ld %ld %ld\n", first, second, third);
  grow(one);
  one->start = one->size = 100;
  check(one, 100);
  check(other, 100);
  printf("own callback %ld\n", call_back(one, callback(one)));
  call_back(one, hijack);
}
#endif
