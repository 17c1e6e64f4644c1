/* An allocator that maps its own memory and tidies up at exit, as jemalloc
   does. */
#include <stddef.h>
#include <sys/mman.h>

static char *last_block;

void *pool_allocate(size_t size) {
  char *block =
      mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return last_block = block == MAP_FAILED ? 0 : block;
}

void pool_free(void *block, size_t size) {
  if (block == last_block)
    last_block = 0;
  munmap(block, size);
}

__attribute__((destructor)) static void tidy(void) {
  if (last_block) {
    *last_block = 0;
    madvise(last_block, 1, MADV_DONTNEED);
  }
}
