#include "model/Arenas.h"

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
static constexpr uint32_t PairsOfCrates =
    (static_cast<uint32_t>(abi::Arena::Indexed) - FirstOfCrates) / 2;

uint32_t arenaOfAuthor(const Instruction &I) {
  const DILocation *Frame = Options::get().HasArenas ? userFrame(I) : nullptr;
  if (!Frame)
    return 0;
  if (isInWorkspace(I))
    return static_cast<uint32_t>(abi::Arena::Workspace);
  // By its name alone, so that a new dependency moves no other.
  uint64_t Hash = xxh3_64bits(crateOf(*Frame->getScope()));
  return FirstOfCrates + (2 * (Hash % PairsOfCrates));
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
  return static_cast<abi::Arena>(Chosen ? Chosen : FirstOfCrates);
}

} // namespace stockade::model
