// Vaults and domains have heaps of their own, to which the runtime's `malloc`
// diverts a thread for a while. abi/src/heap.rs has the modes.

#ifndef STOCKADE_RELOCATE_PRIVATEHEAPS_H
#define STOCKADE_RELOCATE_PRIVATEHEAPS_H

#include "relocate/Producers.h"

namespace stockade {

/// Makes a global allocator that does not end in `malloc` obey those modes too.
/// What tells the classes of a block apart must go in front afterwards.
void obeyHeapMode(const RustAllocator &Entries);

} // namespace stockade

#endif
