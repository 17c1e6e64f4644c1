// Takes the place of mimalloc's file of this name, and includes it. This one is
// compiled first, so all the others see the header too.

#include "no-statistics.h"

#include_next "prim/os.c"
