// ProgramBuilder: the module's functions and globals.

#include "marks/Marks.h"
#include "model/Builder.h"
#include "support/Annotations.h"
#include "support/Frames.h"
#include "support/Options.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace stockade::model {

Model build(Module &M, const Settings &How) {
  return ProgramBuilder(M, How).build();
}

Model ProgramBuilder::build() {
  SeparatesShared =
      M.getInstructionCount() >= Options::get().Limits.SharedByType;
  Built.Globals.resize(PseudoGlobalCount);
  // That keeps them out of the blob, from which they would seem to reach C.
  Built.Program.Globals.resize(PseudoGlobalCount, {.IsOwn = true});
  Built.Program.Globals[FormattedText].IsConstant = true;
  Built.Program.Globals[FormattedText].StandsForReading = true;
  Built.Program.Globals[AnyFormatter].IsConstant = true;
  Built.Functions.push_back(nullptr);
  Built.Program.Functions.emplace_back();
  for (Function &F : M)
    if (!F.isIntrinsic() && !markOf(F))
      declare(F);
  Built.Sites.resize(Built.Functions.size());

  // The allocator is trusted, and what it returns is modelled at its callers.
  for (auto [Number, F] : enumerate(Built.Functions))
    if (F && !F->isDeclaration() && !F->hasFnAttribute(InAllocatorAttr))
      FunctionBuilder(*this, Number).translate(*F);
  initialiseGlobals();
  return std::move(Built);
}

void ProgramBuilder::declare(Function &F) {
  flow::Function Code;
  Code.Name = F.getName();
  Code.Parameters = F.arg_size();
  Code.Results = partCount(F.getReturnType());
  Code.Values = Code.Parameters + Code.Results;
  Code.Signature = signatureNumber(F.getFunctionType());
  Code.IsForeign = F.isDeclaration();
  Code.HasCAbi = F.hasFnAttribute(abi::attribute::CAbi) &&
                 F.hasFnAttribute(abi::attribute::DefiningCrate);
  Code.IsFailure = F.doesNotReturn() && F.hasFnAttribute(Attribute::Cold);
  Code.MakesError = F.hasFnAttribute(Attribute::Cold) &&
                    F.getReturnType()->isPointerTy() && isInDependency(F);
  Code.IsAddressTaken = !Code.IsForeign && F.hasAddressTaken();
  Code.IsEntry =
      !Code.IsForeign &&
      (!F.hasLocalLinkage() || any_of(F.users(), [](User *Using) {
        // The unwinder, the allocator and an alias all call it out of our
        // sight.
        auto *Call = dyn_cast<CallBase>(Using);
        return isa<Function, GlobalAlias>(Using) ||
               (Call && Call->getFunction()->hasFnAttribute(InAllocatorAttr));
      }));
  bool IsExported =
      F.hasFnAttribute(abi::attribute::CAbi)
          ? !F.hasLocalLinkage() || Code.IsAddressTaken
          : F.getName() == "main" ||
                (Options::get().IsLibrary && !F.hasLocalLinkage() &&
                 F.hasFnAttribute(abi::attribute::DefiningCrate) &&
                 !F.getName().starts_with(abi::symbol::Prefix));
  if (IsExported && !Code.IsForeign)
    Built.Callbacks.push_back(&F);
  FunctionNumbers[&F] = Built.Functions.size();
  Built.Functions.push_back(&F);
  Built.Program.Functions.push_back(std::move(Code));
}

uint32_t ProgramBuilder::signatureNumber(FunctionType *Signature) {
  return SignatureNumbers.try_emplace(Signature, SignatureNumbers.size())
      .first->second;
}

std::optional<uint32_t> ProgramBuilder::fieldNumber(Mark Field) {
  if (Field.Kind == MarkKind::Shared &&
      (!SeparatesShared ||
       M.getFunction(nameOf({MarkKind::Recast, Field.Label}))))
    return std::nullopt;
  auto [Entry, IsNew] =
      FieldNumbers.try_emplace(Field.Label, Built.Globals.size());
  if (IsNew) {
    Built.Globals.push_back(nullptr);
    Built.Program.Globals.push_back({Fields.sizeOf(Field.Label), false});
  }
  return Entry->second;
}

bool ProgramBuilder::isInert(const Constant &C) {
  if (isa<ConstantData, BlockAddress>(C))
    return true;
  if (auto [Known, IsNew] = Inert.try_emplace(&C, false); !IsNew)
    return Known->second;
  const auto *Variable = dyn_cast<GlobalVariable>(&C);
  bool IsLeaf =
      isa<Function, GlobalIFunc>(C) ||
      (Variable && !(Variable->isConstant() && Variable->hasInitializer()));
  bool Result = !IsLeaf && all_of(C.operand_values(), [&](const Value *Part) {
    return isInert(*cast<Constant>(Part));
  });
  return Inert[&C] = Result;
}

std::optional<uint32_t> ProgramBuilder::globalNumber(GlobalVariable &Variable) {
  if (isInert(Variable))
    return std::nullopt;
  auto [Entry, IsNew] =
      GlobalNumbers.try_emplace(&Variable, Built.Globals.size());
  if (IsNew) {
    auto NamesIt = [](const User *Using) {
      const auto *At = dyn_cast<Instruction>(Using);
      return At && isInWorkspace(*At);
    };
    Built.Globals.push_back(&Variable);
    Built.Program.Globals.push_back(
        {.Size = M.getDataLayout().getTypeAllocSize(Variable.getValueType()),
         .IsConstant = Variable.isConstant(),
         .IsOwn = !Variable.isConstant() && any_of(Variable.users(), NamesIt)});
  }
  return Entry->second;
}

static void forEachLeaf(Constant &C, int64_t Offset, const DataLayout &Layout,
                        function_ref<void(Constant &, int64_t)> Visit) {
  if (!isa<ConstantAggregate>(C))
    return Visit(C, Offset);
  auto *Record = dyn_cast<StructType>(C.getType());
  for (Use &Part : C.operands()) {
    uint64_t Within =
        Record ? Layout.getStructLayout(Record)->getElementOffset(
                     Part.getOperandNo())
               : Layout.getTypeAllocSize(Part->getType()) * Part.getOperandNo();
    forEachLeaf(*cast<Constant>(Part), Offset + static_cast<int64_t>(Within),
                Layout, Visit);
  }
}

static bool isRunByLoader(const GlobalVariable &Variable) {
  return any_of(
      std::array{".init_array", ".preinit_array", ".fini_array", ".ctors",
                 ".dtors"},
      [&](StringRef Name) { return Variable.getSection().starts_with(Name); });
}

void ProgramBuilder::initialiseGlobals() {
  FunctionBuilder Initialiser(*this, 0);
  for (GlobalVariable &Variable : M.globals()) {
    if (!Variable.hasInitializer() || Variable.getName().starts_with("llvm.") ||
        isInert(Variable))
      continue;
    Address Start = Initialiser.trace(&Variable);
    forEachLeaf(*Variable.getInitializer(), 0, M.getDataLayout(),
                [&](Constant &Leaf, int64_t Offset) {
                  Initialiser.store(Start.moved(Offset), flow::WordSize,
                                    Initialiser.trace(&Leaf));
                  if (const Function *Held = asFunction(&Leaf)) {
                    flow::Function &Code =
                        Built.Program.Functions[functionNumber(*Held)];
                    if (!is_contained(Code.TableOffsets, Offset))
                      Code.TableOffsets.push_back(Offset);
                    if (isRunByLoader(Variable) && !Code.IsForeign) {
                      Code.IsEntry = true;
                      Built.Callbacks.push_back(
                          Built.Functions[functionNumber(*Held)]);
                    }
                  }
                });
    // Other code finds these by their name or by their section's.
    if (!Variable.hasLocalLinkage() || Variable.hasSection())
      Initialiser.use(flow::Op::Escape, Start);
  }
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasLocalLinkage() &&
        F.hasFnAttribute(abi::attribute::DefiningCrate))
      Initialiser.use(flow::Op::Escape, Initialiser.trace(&F));
}

} // namespace stockade::model
