// Takes the place of mimalloc's file of this name, and includes it. Allocating
// in the shared part takes some of the heap's locks in the opposite order to
// the handler that prepares for a fork. So both first take one more.

#include <pthread.h>

static int register_guarded(void);

#define _mi_detached_malloc allocate_in_shared_part
#define pthread_atfork(...) register_guarded()
#include_next "heap/subproc.c"
#undef _mi_detached_malloc
#undef pthread_atfork

static mi_lock_t outermost = MI_LOCK_INITIALIZER;

void *_mi_detached_malloc(mi_subproc_t *process, size_t size,
                          mi_singleton_align_t alignment, mi_page_t **page) {
  mi_lock_acquire(&outermost);
  void *block = allocate_in_shared_part(process, size, alignment, page);
  mi_lock_release(&outermost);
  return block;
}

static void before_fork(void) {
  mi_lock_acquire(&outermost);
  mi_fork_prepare();
}

static void after_fork_in_parent(void) {
  mi_fork_release();
  mi_lock_release(&outermost);
}

static void after_fork_in_child(void) {
  _mi_fork_child();
  mi_lock_release(&outermost);
}

static int register_guarded(void) {
  return pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
