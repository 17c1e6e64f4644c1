#include "gate/StackArguments.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// A variadic callback cannot know how many arguments it was given.
static constexpr uint64_t VariadicAllowance = 256;

namespace {

/// Assigns arguments as the System V ABI does.
class Assignment {
public:
  explicit Assignment(const DataLayout &Layout) : Layout(Layout) {}

  void addByValue(Type *T, MaybeAlign Alignment) {
    push(Layout.getTypeAllocSize(T),
         Alignment.value_or(Layout.getABITypeAlign(T)));
  }

  void add(Type *T) {
    if (T->isStructTy()) {
      for (Type *Field : T->subtypes())
        add(Field);
      return;
    }
    if (T->isArrayTy()) {
      for (uint64_t I = 0; I < T->getArrayNumElements(); ++I)
        add(T->getArrayElementType());
      return;
    }
    uint64_t Size = Layout.getTypeAllocSize(T);
    bool IsInteger = T->isIntOrPtrTy();
    // A narrow vector is widened to a whole register.
    if (T->isVectorTy())
      Size = std::max<uint64_t>(Size, 16);
    uint64_t &Free = IsInteger ? FreeIntegers : FreeVectors;
    uint64_t Needed =
        T->isX86_FP80Ty() ? 0 : divideCeil(Size, IsInteger ? 8 : 16);
    // Where wider types go depends on the CPU's features, so assume both.
    bool MayUseStack = Size > 16 || T->isX86_FP80Ty();
    if (Needed > Free || MayUseStack)
      push(Size, Align(PowerOf2Ceil(Size)));
    Free -= std::min(Free, Needed);
  }

  uint64_t bytes() const { return Bytes; }

private:
  void push(uint64_t Size, Align Alignment) {
    Bytes = alignTo(Bytes, Alignment) + alignTo(std::max<uint64_t>(Size, 1), 8);
  }

  const DataLayout &Layout;
  uint64_t FreeIntegers = 6;
  uint64_t FreeVectors = 8;
  uint64_t Bytes = 0;
};

} // namespace

static uint64_t bytesFor(ArrayRef<Type *> Types, AttributeList Attributes,
                         CallingConv::ID Convention, const Module &M) {
  // Each argument has a slot, and there are at least four.
  if (Convention == CallingConv::Win64)
    return 8 * std::max<uint64_t>(Types.size(), 4);
  Assignment Arguments(M.getDataLayout());
  for (auto [Index, T] : enumerate(Types)) {
    if (Type *Pointee = Attributes.getParamByValType(Index))
      Arguments.addByValue(Pointee, Attributes.getParamAlignment(Index));
    else
      Arguments.add(T);
  }
  return Arguments.bytes();
}

uint64_t stackArgumentBytes(const CallBase &Call) {
  SmallVector<Type *> Types;
  for (const Use &Argument : Call.args())
    Types.push_back(Argument->getType());
  return bytesFor(Types, Call.getAttributes(), Call.getCallingConv(),
                  *Call.getModule());
}

uint64_t stackArgumentBytes(const Function &F) {
  return bytesFor(F.getFunctionType()->params(), F.getAttributes(),
                  F.getCallingConv(), *F.getParent()) +
         (F.isVarArg() ? VariadicAllowance : 0);
}

} // namespace stockade
