// Replaces mimalloc's file of this name. With no-statistics.h, all that is
// needed of it is the clock that delays the return of freed pages.

#include "mimalloc/prim/prim.h"

mi_msecs_t _mi_clock_now(void) { return _mi_prim_clock_now(); }
mi_msecs_t _mi_clock_start(void) { return _mi_clock_now(); }
mi_msecs_t _mi_clock_end(mi_msecs_t start) { return _mi_clock_now() - start; }
