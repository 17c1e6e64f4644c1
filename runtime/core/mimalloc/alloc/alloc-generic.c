// Takes the place of mimalloc's file of this name, and includes it.
// A new thread's small blocks come from the shared part.

#include "sharing.h"

static mi_decl_forceinline void *
allocate_in_own_part(mi_theap_t *, size_t, mi_singleton_align_t, mi_page_t **);

#define _mi_malloc_generic allocate_in_own_part
#include_next "alloc/alloc-generic.c"
#undef _mi_malloc_generic

static mi_decl_noinline void *
allocate_in_new_thread(mi_theap_t *part, size_t size,
                       mi_singleton_align_t alignment, mi_page_t **page) {
  if (size > MI_SMALL_MAX_OBJ_SIZE || !goes_on_sharing())
    return mi_malloc_generic_fallback(part, size, alignment, page);
  void *block = mi_malloc_generic_thread_done(size, alignment, page);
  if (block == NULL)
    errno = ENOMEM;
  return block;
}

void *_mi_malloc_generic(mi_theap_t *part, size_t size,
                         mi_singleton_align_t alignment, mi_page_t **page) {
  return part == &_mi_theap_empty
             ? allocate_in_new_thread(part, size, alignment, page)
             : allocate_in_own_part(part, size, alignment, page);
}
