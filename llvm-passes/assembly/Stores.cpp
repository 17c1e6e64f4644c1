#include "assembly/Stores.h"

#include "assembly/Template.h"

#include "llvm-c/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSection.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCSymbol.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace stockade {

namespace {
/// What LLVM knows of x86-64, which threads can share.
struct Machine {
  Machine();

  Triple Name{"x86_64-unknown-linux-gnu"};
  MCTargetOptions Options;
  const Target *Described;
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCInstrInfo> Instructions;
  std::unique_ptr<MCSubtargetInfo> Features;
};

/// Collects the instructions, and the bytes that are spelt out among them.
class Recorder : public MCStreamer {
public:
  explicit Recorder(MCContext &Context) : MCStreamer(Context) {}

  void emitInstruction(const MCInst &Next, const MCSubtargetInfo &) override {
    Instructions.push_back(Next);
  }
  void emitBytes(StringRef Data) override {
    if (getCurrentSectionOnly()->isText())
      append_range(Bytes, Data.bytes());
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  SmallVector<MCInst> Instructions;
  SmallVector<uint8_t> Bytes;
};
} // namespace

Machine::Machine() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  LLVMInitializeX86Disassembler();
  std::string Problem;
  Described = TargetRegistry::lookupTarget(Name, Problem);
  Registers.reset(Described->createMCRegInfo(Name));
  Syntax.reset(Described->createMCAsmInfo(*Registers, Name, Options));
  Instructions.reset(Described->createMCInstrInfo());
  Features.reset(Described->createMCSubtargetInfo(Name, "", ""));
}

static bool isDeclaredOutput(const MCOperand &Part) {
  const auto *Symbol =
      Part.isExpr() ? dyn_cast<MCSymbolRefExpr>(Part.getExpr()) : nullptr;
  return Symbol && Symbol->getSymbol().getName() == DeclaredOutput;
}

static bool mayStore(const MCInst &Instruction, const MCInstrInfo &Table) {
  // These find their destination in a fixed register, leave the text, or write
  // more than any operand declares.
  static constexpr std::array Unbounded{
      "XSAVE", "FXSAVE",  "SYSCALL",     "SYSENTER",    "VMCALL", "VMMCALL",
      "ENCL",  "CLZERO",  "MASKMOVDQU",  "VMASKMOVDQU", "XSTORE", "XCRYPT",
      "XSHA",  "MONTMUL", "MMX_MASKMOV", "FARJMP",      "ENQCMD", "MOVDIR64B"};
  // LLVM gives these an effect only to keep them in order.
  static constexpr std::array Readers{
      "PREFETCH", "CLFLUSH", "CLWB", "CLDEMOTE", "NOOP", "LDMXCSR", "VLDMXCSR",
      "FLDCW",    "LODS",    "CMPS", "SCAS",     "DIV",  "IDIV",    "PUSH"};
  StringRef Name = Table.getName(Instruction.getOpcode());
  auto IsAmong = [Name](ArrayRef<const char *> Prefixes) {
    return any_of(Prefixes, [Name](StringRef Prefix) {
      return Name.starts_with(Prefix);
    });
  };
  const MCInstrDesc &Kind = Table.get(Instruction.getOpcode());
  if (Kind.isCall() || Kind.isIndirectBranch() || Name == "INT" ||
      IsAmong(Unbounded))
    return true;
  // The number of the bit reaches any distance from the operand.
  if (IsAmong({"BTS", "BTR", "BTC"}) && Name.ends_with("mr"))
    return true;
  if (IsAmong(Readers) || (!Kind.mayStore() && !Kind.hasUnmodeledSideEffects()))
    return false;

  SmallVector<MCOperand> Address;
  for (auto [Described, Part] : zip(Kind.operands(), Instruction))
    if (Described.OperandType == MCOI::OPERAND_MEMORY)
      Address.push_back(Part);
  auto IsRegister = [](MCOperand Part) {
    return Part.isReg() && Part.getReg();
  };
  return !Address.empty() &&
         (none_of(Address, isDeclaredOutput) || any_of(Address, IsRegister));
}

/// Returns false if some of the bytes are no instruction.
static bool decodeBytes(Recorder &Recorded, const Machine &X86) {
  std::unique_ptr<MCDisassembler> Decoder(X86.Described->createMCDisassembler(
      *X86.Features, Recorded.getContext()));
  uint64_t Size = 0;
  for (ArrayRef<uint8_t> Rest = Recorded.Bytes; !Rest.empty();
       Rest = Rest.drop_front(Size))
    if (Decoder->getInstruction(Recorded.Instructions.emplace_back(), Size,
                                Rest, 0, nulls()) != MCDisassembler::Success)
      return false;
  return true;
}

static HiddenStores hiddenStoresOf(StringRef Text, unsigned Dialect) {
  static const Machine X86;
  SourceMgr Source;
  Source.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text), SMLoc());
  // The real assembler reports any mistake later, with its line.
  Source.setDiagHandler([](const SMDiagnostic &, void *) {});
  MCContext Context(X86.Name, X86.Syntax.get(), X86.Registers.get(),
                    X86.Features.get(), &Source);
  Context.setDiagnosticHandler([](auto &&...) {});
  std::unique_ptr<MCObjectFileInfo> Sections(
      X86.Described->createMCObjectFileInfo(Context, /*PIC=*/true));
  Context.setObjectFileInfo(Sections.get());

  Recorder Recorded(Context);
  X86.Described->createNullTargetStreamer(Recorded);
  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Source, Context, Recorded, *X86.Syntax));
  std::unique_ptr<MCTargetAsmParser> ForX86(X86.Described->createMCAsmParser(
      *X86.Features, *Parser, *X86.Instructions, X86.Options));
  Parser->setTargetParser(*ForX86);
  Parser->setAssemblerDialect(Dialect);
  bool IsWhole = !Parser->Run(/*NoInitialTextSection=*/false,
                              /*NoFinalize=*/true) &&
                 decodeBytes(Recorded, X86);
  if (any_of(Recorded.Instructions, [](const MCInst &Each) {
        return mayStore(Each, *X86.Instructions);
      }))
    return HiddenStores::Some;
  return IsWhole ? HiddenStores::None : HiddenStores::Unknown;
}

HiddenStores hiddenStoresOf(const CallBase &Call) {
  const InlineAsm &Assembly = *assemblyOf(Call);
  return Assembly.getAsmString().empty()
             ? HiddenStores::None
             : hiddenStoresOf(instantiate(Call), Assembly.getDialect());
}

HiddenStores hiddenStoresOf(const Module &M) {
  return M.getModuleInlineAsm().empty()
             ? HiddenStores::None
             : hiddenStoresOf(M.getModuleInlineAsm(), InlineAsm::AD_ATT);
}

} // namespace stockade
