// A call costs the hot path something even if it keeps all registers: its
// arguments need particular ones, and its caller needs an aligned frame.
//
// So a cold call becomes assembly that takes its arguments where they are, and
// calls a *thunk* that moves them. The assembler makes one thunk for each
// choice of registers and numbers. The last argument and the result travel in
// `r11`, which the runtime changes anyway.

#include "abi/Abi.h"
#include "lower/Passes.h"
#include "support/Markers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stockade {

static constexpr std::array<StringLiteral, 3> ArgumentRegisters{"%rdi", "%rsi",
                                                                "%rdx"};

/// The assembly's operands are the result, the arguments and the callee.
static std::string operand(unsigned Argument, char Modifier) {
  return "${" + utostr(Argument + 1) + ":" + Modifier + "}";
}

/// The back end would lift a constant out of a loop, and so onto a hot path. So
/// these two kinds go into the assembly as they are.
static bool isImmediate(const Value *Argument) {
  const auto *Number = dyn_cast<ConstantInt>(Argument);
  return Number && Number->getValue().isIntN(31);
}

static bool isSymbol(const Value *Argument) {
  const auto *Variable = dyn_cast<GlobalVariable>(Argument);
  return Variable && Variable->hasLocalLinkage();
}

/// Arguments pass through the stack, since one may be in another's register.
static std::string thunkBody(const CallInst &Call) {
  std::string Text;
  auto Push = [&](StringRef Source) {
    Text += formatv("pushq {0}\n.cfi_adjust_cfa_offset 8\n", Source);
  };
  auto Pop = [&](StringRef Register) {
    Text += formatv("popq {0}\n.cfi_adjust_cfa_offset -8\n", Register);
  };
  unsigned Last = Call.arg_size() - 1;
  SmallVector<StringRef> Saved(
      ArrayRef(ArgumentRegisters).take_front(Call.arg_size()));
  bool HasResult = !Call.getType()->isVoidTy();
  if (HasResult)
    Saved.push_back("%rax");

  for_each(Saved, Push);
  for (unsigned Index = 0; Index < Last; ++Index) {
    Push(operand(Index, 'q'));
    // If the argument is the stack pointer, that has moved since.
    Text += formatv(".ifc {0}, %rsp\naddq $${1}, (%rsp)\n.endif\n",
                    operand(Index, 'q'), 8 * (1 + Saved.size() + Index));
  }
  Text += formatv("movq %r11, {0}\n", Saved[Last]);
  for_each(reverse(ArrayRef(Saved).take_front(Last)), Pop);
  Text += formatv("callq {0}\n", operand(Last + 1, 'P'));
  if (HasResult)
    Text += "movq %rax, %r11\n";
  for_each(reverse(Saved), Pop);
  return Text + "retq";
}

/// The thunk comes last, so that the call gets the source line.
static std::string assemblyFor(const CallInst &Call) {
  unsigned Last = Call.arg_size() - 1;
  std::string Thunk = Call.getCalledOperand()->getName().str();
  for (unsigned Index = 0; Index < Last; ++Index)
    Thunk +=
        "." + operand(Index, isImmediate(Call.getOperand(Index)) ? 'c' : 'V');
  std::string Text;
  if (isSymbol(Call.getArgOperand(Last)))
    Text = formatv("leaq {0}(%rip), %r11\n", operand(Last, 'p'));
  return Text + formatv(R"(callq {0}
.ifndef {0}
.pushsection {1}, "ax", @progbits
.type {0}, @function
{0}:
.cfi_startproc
{2}
.cfi_endproc
.size {0}, . - {0}
.popsection
.endif)",
                        Thunk, abi::section::RuntimeText, thunkBody(Call))
                    .str();
}

static std::string constraintsFor(const CallInst &Call) {
  std::string Text = "={r11},";
  for (const Use &Argument : drop_end(Call.args()))
    Text += isImmediate(Argument) ? "i," : "r,";
  bool LoadsLast = isSymbol(Call.getArgOperand(Call.arg_size() - 1));
  // No other argument may then be in `r11`.
  if (LoadsLast)
    Text.insert(1, "&");
  return Text + (LoadsLast ? "^Ws" : "{r11}") + ",^Ws,~{flags},~{memory}";
}

static void hide(CallInst &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands(Call.operands());
  auto *Type = FunctionType::get(
      Call.getType()->isPointerTy() ? Call.getType() : B.getInt64Ty(),
      map_to_vector(Operands, [](Value *Each) { return Each->getType(); }),
      /*isVarArg=*/false);
  CallInst *Hidden =
      B.CreateCall(InlineAsm::get(Type, assemblyFor(Call), constraintsFor(Call),
                                  /*hasSideEffects=*/true),
                   Operands);
  Hidden->setDoesNotThrow();
  Hidden->addFnAttr(Attribute::Cold);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(B.CreateTrunc(Hidden, Call.getType()));
  // The back end sees no call, which would overwrite locals below the stack.
  Call.getFunction()->addFnAttr(Attribute::NoRedZone);
  Call.eraseFromParent();
}

static bool isColdCall(const CallInst &Call) {
  return Call.getCallingConv() == CallingConv::PreserveAll &&
         Call.getCalledOperand()->getName().starts_with(abi::symbol::Prefix);
}

PreservedAnalyses HideColdCallsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    for (CallInst *Call : collect<CallInst>(F))
      if (!F.hasOptNone() && isColdCall(*Call))
        hide(*Call);
  return PreservedAnalyses::none();
}

} // namespace stockade
