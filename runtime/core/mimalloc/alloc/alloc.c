// Takes the place of mimalloc's file of this name, and includes it. There, a
// thread's first `free` would give it a part of the heap.

#include "sharing.h"

#define mi_thread_init() (goes_on_sharing() ? (void)0 : mi_thread_init())
#include_next "alloc/alloc.c"
#undef mi_thread_init
