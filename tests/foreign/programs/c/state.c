/* Memory of a library that Rust may write, and allocations at awkward times. */
#include <stdint.h>
#include <stdlib.h>

long library_counter;
static __thread long library_local;
static char *early_block;

long *counter_address(void) { return &library_counter; }
long *local_address(void) { return &library_local; }

/* Linked with `-z initfirst`, this runs even before `.preinit_array`. */
__attribute__((constructor)) static void allocate_early(void) {
  early_block = calloc(1, 64);
}

char *early_allocation(void) { return early_block; }

/* Changes the link from one freed block to the next, whether or not it is
   masked, and then uses the blocks that the allocator gives out. */
void poison_free_list(uintptr_t target) {
  enum { SIZE = 900, ATTEMPTS = 1000 };
  volatile uintptr_t *first = malloc(SIZE), *second = malloc(SIZE);
  free((void *)first);
  free((void *)second);
  *second ^= (uintptr_t)first ^ target;
  for (int i = 0; i < ATTEMPTS && (uintptr_t)first != target; i++) {
    first = malloc(SIZE);
    first[4] = 0;
  }
}
