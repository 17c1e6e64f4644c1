// Puts the baseline's `malloc` on the same mimalloc as Stockade's safe heap.

#include <errno.h>
#include <mimalloc.h>

#define EXPORTED __attribute__((visibility("default")))

void _mi_auto_process_init(void);

__attribute__((constructor)) static void start(void) {
  _mi_auto_process_init();
}

EXPORTED void *malloc(size_t size) { return mi_malloc(size); }

EXPORTED void *calloc(size_t count, size_t size) {
  return mi_calloc(count, size);
}

EXPORTED void *realloc(void *block, size_t size) {
  return mi_realloc(block, size);
}

EXPORTED void free(void *block) { mi_free(block); }

EXPORTED size_t malloc_usable_size(void *block) {
  return mi_usable_size(block);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  return mi_malloc_aligned(size, alignment);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
  *block = mi_malloc_aligned(size, alignment);
  return *block ? 0 : ENOMEM;
}

// The baseline tests no ranges, so it keeps no table of blocks.
bool describe_blocks(void *start, size_t size, size_t count) { return true; }
