#include "model/Arenas.h"

#include "flow/Verdict.h"
#include "libc/Allocation.h"
#include "support/Frames.h"
#include "support/Options.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace stockade::model {

static constexpr auto FirstOfCrates =
    static_cast<uint32_t>(abi::Arena::Crates1);

static uint64_t pairsOfCrates() {
  uint64_t Slots = std::min(Options::get().RegionSize / Options::get().SlotSize,
                            static_cast<uint64_t>(abi::Arena::Indexed));
  return Slots > FirstOfCrates + 1 ? (Slots - FirstOfCrates) / 2 : 1;
}

uint32_t arenaOfAuthor(const Instruction &I) {
  const DILocation *Frame = Options::get().HasArenas ? userFrame(I) : nullptr;
  if (!Frame)
    return 0;
  if (isInWorkspace(I))
    return static_cast<uint32_t>(abi::Arena::Workspace);
  // By its name alone, so that a new dependency moves no other.
  uint64_t Hash = xxh3_64bits(crateOf(*Frame->getScope()));
  return FirstOfCrates + (2 * (Hash % pairsOfCrates()));
}

abi::Arena arenaOfObject(const Instruction &Object, uint32_t Chosen) {
  if (!Options::get().HasArenas)
    return abi::Arena::C;
  const auto *Call = dyn_cast<CallBase>(&Object);
  if (!Call)
    return abi::Arena::Locals;
  if (!isRustAllocator(allocationKind(*Call)))
    return abi::Arena::C;
  // Code of std that serves many callers mostly serves the dependencies.
  return static_cast<abi::Arena>(Chosen == flow::NoArena ? FirstOfCrates
                                                         : Chosen);
}

} // namespace stockade::model
