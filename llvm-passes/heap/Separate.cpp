#include "abi/Abi.h"
#include "confine/Sites.h"
#include "heap/Passes.h"
#include "relocate/Passes.h"
#include "support/Diagnostics.h"
#include "support/Emit.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

using enum abi::RecordWord;

/// A record's first field is its site.
static unsigned fieldOf(abi::RecordWord Word) {
  return 1 + static_cast<unsigned>(Word);
}

namespace {
/// Variables of one kind, which each heap has side by side.
class Bundle {
public:
  void add(GlobalVariable &Variable);
  Constant *contents(LLVMContext &Ctx) const;
  Align alignment() const { return Alignment; }
  /// Each variable with its offset.
  ArrayRef<std::pair<GlobalVariable *, uint64_t>> members() const {
    return Members;
  }

private:
  SmallVector<std::pair<GlobalVariable *, uint64_t>> Members;
  uint64_t Size = 0;
  Align Alignment;
};

using Locator = function_ref<Value *(IRBuilderBase &, Value *Record)>;
} // namespace

static uint64_t sizeOf(const GlobalVariable &Variable) {
  return Variable.getDataLayout().getTypeAllocSize(Variable.getValueType());
}

void Bundle::add(GlobalVariable &Variable) {
  Align Wanted = Variable.getPointerAlignment(Variable.getDataLayout());
  Members.emplace_back(&Variable, alignTo(Size, Wanted));
  Size = Members.back().second + sizeOf(Variable);
  Alignment = std::max(Alignment, Wanted);
}

Constant *Bundle::contents(LLVMContext &Ctx) const {
  SmallVector<Constant *> Parts;
  uint64_t End = 0;
  auto PadTo = [&](uint64_t Offset) {
    Parts.push_back(Constant::getNullValue(
        ArrayType::get(Type::getInt8Ty(Ctx), Offset - End)));
  };
  for (auto [Variable, Offset] : Members) {
    PadTo(Offset);
    Parts.push_back(Variable->getInitializer());
    End = Offset + sizeOf(*Variable);
  }
  PadTo(alignTo(Size, Alignment));
  return ConstantStruct::getAnon(Ctx, Parts, /*Packed=*/true);
}

static GlobalVariable *define(Module &M, Constant *Contents, const Twine &Name,
                              Align Alignment) {
  auto *Variable = new GlobalVariable(
      M, Contents->getType(), /*isConstant=*/false,
      GlobalValue::InternalLinkage, Contents, "stockade.heap." + Name);
  Variable->setAlignment(Alignment);
  return Variable;
}

static Constant *arrayOf(ArrayRef<Constant *> Elements) {
  return ConstantArray::get(
      ArrayType::get(Elements.front()->getType(), Elements.size()), Elements);
}

static GlobalVariable *defineStatics(Module &M, const Bundle &Statics,
                                     unsigned Heap) {
  GlobalVariable *Copy = define(M, Statics.contents(M.getContext()),
                                "statics." + Twine(Heap), Statics.alignment());
  placeStatic(*Copy, Heap >= abi::FirstHeldHeap ? MemoryClass::Held
                                                : MemoryClass::Unsafe);
  return Copy;
}

static GlobalVariable *defineThreadLocals(Module &M, const Bundle &Variables) {
  SmallVector<Constant *> Copies(abi::CheckedHeaps,
                                 Variables.contents(M.getContext()));
  GlobalVariable *All =
      define(M, arrayOf(Copies), "thread_locals", Variables.alignment());
  All->setThreadLocalMode(
      Variables.members().front().first->getThreadLocalMode());
  return All;
}

/// Returns the type of one.
static Type *defineRecords(Module &M, const Bundle &ZeroedStatics,
                           const Bundle &InitialisedStatics,
                           uint64_t ThreadLocalBytes) {
  IRBuilder<> B(M.getContext());
  SiteTable Sites(M);
  SmallVector<Constant *> Records;
  for (unsigned Heap = 0; Heap < abi::CheckedHeaps; ++Heap) {
    Trust Pointer =
        Heap >= abi::FirstHeldHeap ? Trust::Suspect : Trust::Untrusted;
    SmallVector<Constant *> Fields(1 + abi::RecordWordNames.size(),
                                   B.getInt64(0));
    Fields.front() = Sites.contents(Options::get().OneSite, 0, 0,
                                    abi::Access::Write, Pointer);
    Fields[fieldOf(Number)] = B.getInt64(Heap);
    Fields[fieldOf(Zeroed)] = defineStatics(M, ZeroedStatics, Heap);
    Fields[fieldOf(Initialised)] = defineStatics(M, InitialisedStatics, Heap);
    Fields[fieldOf(ThreadLocals)] = B.getInt64(Heap * ThreadLocalBytes);
    Records.push_back(ConstantStruct::getAnon(Fields));
  }
  GlobalVariable *All = define(M, arrayOf(Records), "", Align(8));
  All->setName(abi::symbol::HeapRecords);
  All->setLinkage(GlobalValue::ExternalLinkage);
  All->setVisibility(GlobalValue::HiddenVisibility);
  All->setSection(abi::section::Sealed);
  return Records.front()->getType();
}

static void replace(GlobalVariable &Variable, Locator Locate) {
  convertUsersOfConstantsToInstructions(&Variable);
  Variable.removeDeadConstantUsers();
  while (!Variable.use_empty()) {
    auto *User = dyn_cast<Instruction>(Variable.user_back());
    if (!User)
      failBuild("internal error: a constant of the allocator points to `" +
                Variable.getName() + "`, which differs between heaps");
    Function &F = *User->getFunction();
    IRBuilder<> B(isa<PHINode>(User) ? &*gatherAllocas(F) : User);
    Value *Address = Locate(B, F.getArg(0));
    if (auto *Call = dyn_cast<IntrinsicInst>(User);
        Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address) {
      Call->replaceAllUsesWith(Address);
      Call->eraseFromParent();
    } else {
      User->replaceUsesOfWith(&Variable, Address);
    }
  }
  Variable.eraseFromParent();
}

static void replace(const Bundle &Variables, Locator LocateStart) {
  for (auto [Variable, Offset] : Variables.members())
    replace(*Variable, [&](IRBuilderBase &B, Value *Record) {
      return offsetBy(B, LocateStart(B, Record), static_cast<int64_t>(Offset));
    });
}

/// A record starts with a site, which tells the runtime what the heap may
/// write.
static void redirectColdPaths(Module &M) {
  Function *Check = M.getFunction(abi::symbol::CheckSlow);
  Check->setName(abi::symbol::CheckHeap);
  for (User *Caller : Check->users()) {
    auto &Call = *cast<CallInst>(Caller);
    Call.setArgOperand(Call.arg_size() - 1, Call.getFunction()->getArg(0));
  }
}

/// The heaps write their thread-locals only by name, so those can be safe.
static void unlistThreadLocals(Module &M) {
  auto IsEntry = [](const Constant *Used) {
    return cast<GlobalValue>(Used)->getSection() == abi::section::UnsafeTls;
  };
  removeFromUsedLists(M, IsEntry);
}

PreservedAnalyses SeparateHeapsPass::run(Module &M, ModuleAnalysisManager &) {
  unlistThreadLocals(M);
  Bundle ZeroedStatics, InitialisedStatics, PerThread;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.isConstant() || !Variable.hasLocalLinkage())
      continue;
    if (Variable.isThreadLocal())
      PerThread.add(Variable);
    else if (Variable.getInitializer()->isNullValue())
      ZeroedStatics.add(Variable);
    else
      InitialisedStatics.add(Variable);
  }

  GlobalVariable *AllPerThread = defineThreadLocals(M, PerThread);
  Type *Layout = defineRecords(M, ZeroedStatics, InitialisedStatics,
                               sizeOf(*AllPerThread) / abi::CheckedHeaps);
  auto Load = [&](IRBuilderBase &B, Value *Record, abi::RecordWord Wanted) {
    unsigned Field = fieldOf(Wanted);
    LoadInst *Word = B.CreateLoad(Layout->getStructElementType(Field),
                                  B.CreateStructGEP(Layout, Record, Field));
    Word->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(B.getContext(), {}));
    return Word;
  };
  replace(ZeroedStatics, [&](IRBuilderBase &B, Value *Record) {
    return Load(B, Record, Zeroed);
  });
  replace(InitialisedStatics, [&](IRBuilderBase &B, Value *Record) {
    return Load(B, Record, Initialised);
  });
  replace(PerThread, [&](IRBuilderBase &B, Value *Record) {
    return B.CreatePtrAdd(B.CreateThreadLocalAddress(AllPerThread),
                          Load(B, Record, ThreadLocals));
  });
  for (auto [Name, Bound] : {std::pair{abi::symbol::RegionBase, RangeStart},
                             {abi::symbol::RegionSize, RangeSize}})
    replace(*M.getNamedGlobal(Name), [&](IRBuilderBase &B, Value *Record) {
      return B.CreateStructGEP(Layout, Record, fieldOf(Bound));
    });
  redirectColdPaths(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
