// A thread's own part of a heap costs about 30 KB, and a program has several
// heaps. So a thread starts without one. Until it has used a heap a number of
// times, it is served as mimalloc serves a thread that has ended: under a lock,
// from a part that all share.

#ifndef STOCKADE_SHARING_H
#define STOCKADE_SHARING_H

#include "mimalloc/heap/process.h"

/// Counts one use by a thread that has no part of its own.
static bool goes_on_sharing(void) {
  enum { MOST_SHARED_USES = 64 };
  static mi_decl_thread unsigned uses;
  return _mi_process.process_is_initialized && uses++ < MOST_SHARED_USES;
}

#endif
