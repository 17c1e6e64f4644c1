#include "confine/Blocks.h"

#include "confine/LibcExtents.h"
#include "confine/Passes.h"
#include "confine/Sites.h"
#include "libc/Effects.h"
#include "marks/Marks.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {

void testBlock(IRBuilderBase &B, Value *Address, Value *Length, Value *Site) {
  if (FitsCall::isUntested(*Length) || Address->getType() != B.getPtrTy())
    return;
  Length = B.CreateZExt(Length, B.getInt64Ty());
  refuseUnless(B, FitsCall::create(B, Address, Length),
               abi::symbol::RefuseRange, {Address, Length, Site});
}

static void testSpans(CallBase &Spans, SiteTable &Sites) {
  if (isTooShortToTest(Spans))
    return;
  // The optimiser may have merged two marks.
  const auto *Access = dyn_cast<ConstantInt>(Spans.getArgOperand(SpanAccess));
  auto Kind = Access ? static_cast<abi::Access>(Access->getZExtValue())
                     : abi::Access::Copy;
  IRBuilder<> B(&Spans);
  Value *Length = saturatingProduct(B, Spans.getArgOperand(SpanCount),
                                    Spans.getArgOperand(SpanSize));
  testBlock(B, Spans.getArgOperand(SpanStart), Length,
            Sites.siteOf(Spans, Kind));
}

static void testPromise(CallBase &Requires, SiteTable &Sites) {
  IRBuilder<> B(&Requires);
  refuseUnless(
      B, Requires.getArgOperand(0), abi::symbol::RefusePromise,
      {Requires.getArgOperand(1), Sites.siteOf(Requires, abi::Access::Index)});
}

static void testCopy(MemIntrinsic &Copy, SiteTable &Sites) {
  IRBuilder<> B(&Copy);
  if (auto *Transfer = dyn_cast<MemTransferInst>(&Copy))
    testBlock(B, Transfer->getRawSource(), Copy.getLength(),
              Sites.siteOf(Copy, abi::Access::Read));
  testBlock(B, Copy.getRawDest(), Copy.getLength(),
            Sites.siteOf(Copy, abi::Access::Copy));
}

/// What libc writes is tested with its check, which has the extent at hand.
static void testLibcReads(CallBase &Call, const LibcFunction &Entry,
                          SiteTable &Sites) {
  using Shape = LibcEffect::Shape;
  SmallVector<Value *> Args(Call.args());
  for (const LibcEffect &Effect : Entry.Effects) {
    if (Effect.Does != LibcEffect::Reads && Effect.Does != LibcEffect::Sends)
      continue;
    IRBuilder<> B(&Call);
    Value *Source = asPointer(B, Args[Effect.Arg]);
    Value *Site = Sites.siteOf(Call, abi::Access::Read);
    if (Effect.Through == Shape::Msghdr)
      callRuntime(B, abi::symbol::CheckSentMsghdr, B.getVoidTy(),
                  {Source, Site});
    else if (Effect.Through == Shape::Iovec && !Effect.Extent.empty())
      callRuntime(B, abi::symbol::CheckSentIovec, B.getVoidTy(),
                  {Source, emitExtent(B, Effect.Extent, Args), Site});
    else if (Effect.Through == Shape::Itself && !Effect.Extent.empty())
      testBlock(B, Source, emitExtent(B, Effect.Extent, Args), Site);
  }
}

static bool isByUntrustedCrate(const CallBase &Call) {
  std::optional<StringRef> Caller = foreignCaller(Call);
  return Caller && !is_contained(Options::get().Trusted, *Caller);
}

PreservedAnalyses TestBoundsPass::run(Module &M, ModuleAnalysisManager &) {
  SiteTable Sites(M);
  bool IsAllUntrusted = isSeparatelyCompiled(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    gatherAllocas(F);
    for (CallBase *Call : collect<CallBase>(F)) {
      if (isMark(*Call, MarkKind::Spans))
        testSpans(*Call, Sites);
      else if (isMark(*Call, MarkKind::Requires))
        testPromise(*Call, Sites);
      else if (!IsAllUntrusted && !isByUntrustedCrate(*Call))
        continue;
      else if (auto *Copy = dyn_cast<MemIntrinsic>(Call))
        testCopy(*Copy, Sites);
      else if (const LibcFunction *Entry = lookupLibc(*Call))
        testLibcReads(*Call, *Entry, Sites);
    }
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
