// Joins the crates of an isolated program, in place of rustc's fat LTO. That
// reads every function, and walks the whole result again for each module. Here
// a function and its debug information are read only if the program uses them.

#include "prepare/Passes.h"
#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/IRMover.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace stockade {

static void demand(Error Outcome) {
  if (Outcome)
    failBuild("cannot link `" + Options::get().Program +
              "`: " + toString(std::move(Outcome)));
}

namespace {
class ProgramLinker {
public:
  explicit ProgramLinker(Module &Base) : Base(Base) { define(Base); }

  void add(MemoryBufferRef Bitcode) {
    // Only a reader that imports loads debug information piece by piece.
    Expected<std::unique_ptr<Module>> Opened = getLazyBitcodeModule(
        Bitcode, Base.getContext(), /*ShouldLazyLoadMetadata=*/true,
        /*IsImporting=*/true);
    demand(Opened.takeError());
    define(*Others.emplace_back(std::move(*Opened)));
  }

  void link(ArrayRef<const char *> Exported) {
    for (const char *Name : Exported)
      need(Definitions.lookup(Name));
    for (GlobalValue &Symbol : Base.global_values())
      need(&Symbol);
    for (const std::unique_ptr<Module> &Other : Others)
      for (GlobalValue &Symbol : Other->global_values())
        if (Symbol.hasAppendingLinkage() || allocatorEntry(Symbol.getName()))
          need(&Symbol);
    while (!Pending.empty())
      follow(*Pending.pop_back_val());

    IRMover Mover(Base);
    for (std::unique_ptr<Module> &Other : Others)
      moveNeeded(std::move(Other), Mover);
  }

private:
  void define(Module &M) {
    for (GlobalValue &Symbol : M.global_values()) {
      if (Symbol.isDeclarationForLinker() || !isShared(Symbol))
        continue;
      GlobalValue *&Prevailing = Definitions[Symbol.getName()];
      if (Prevailing && mayRepeat(Symbol))
        continue;
      if (Prevailing && !mayRepeat(*Prevailing))
        demand(createStringError("the symbol `" + Symbol.getName() +
                                 "` is defined twice"));
      Prevailing = &Symbol;
    }
  }

  /// Code for coverage or profiles has strong symbols in comdats.
  static bool mayRepeat(const GlobalValue &Symbol) {
    const Comdat *Group = Symbol.getComdat();
    return Symbol.isWeakForLinker() ||
           (Group && Group->getSelectionKind() != Comdat::NoDeduplicate);
  }

  /// Whether the name of \p Symbol means the same in other modules.
  static bool isShared(const GlobalValue &Symbol) {
    return !Symbol.hasLocalLinkage() && !Symbol.hasAppendingLinkage();
  }

  void need(Constant *Used) {
    if (!Used || isa<ConstantData>(Used) || !Seen.insert(Used).second)
      return;
    if (auto *Symbol = dyn_cast<GlobalValue>(Used); Symbol && isShared(*Symbol))
      if (GlobalValue *Prevailing = Definitions.lookup(Symbol->getName());
          Prevailing != Symbol)
        return need(Prevailing);
    Needed.insert(Used);
    Pending.push_back(Used);
  }

  void follow(Constant &Used) {
    if (auto *F = dyn_cast<Function>(&Used)) {
      demand(F->materialize());
      for (Instruction &I : instructions(F))
        needOperands(I);
    }
    needOperands(Used);
  }

  void needOperands(User &Using) {
    for (Value *Operand : Using.operand_values())
      need(dyn_cast<Constant>(Operand));
  }

  void moveNeeded(std::unique_ptr<Module> Other, IRMover &Mover) const {
    SmallVector<GlobalValue *> Moved;
    for (GlobalValue &Symbol : Other->global_values())
      if (Needed.contains(&Symbol))
        Moved.push_back(&Symbol);
    if (!Moved.empty() || !Other->getModuleInlineAsm().empty())
      demand(Mover.move(std::move(Other), Moved, nullptr,
                        /*IsPerformingImport=*/false));
  }

  Module &Base;
  std::vector<std::unique_ptr<Module>> Others;
  StringMap<GlobalValue *> Definitions;
  /// A declaration is only seen, and its definition is needed.
  DenseSet<Constant *> Seen, Needed;
  SmallVector<Constant *> Pending;
};
} // namespace

static std::vector<MemoryBufferRef> &addedModules() {
  static std::vector<MemoryBufferRef> Added;
  return Added;
}

/// No other module will define the types that an importing reader leaves out.
/// Each crate describes the types that it uses, and one description is enough.
static void readEachTypeOnce(LLVMContext &Context) {
  cl::getRegisteredOptions()["import-full-type-definitions"]->addOccurrence(
      0, "", "true");
  Context.enableDebugTypeODRUniquing();
}

} // namespace stockade

using namespace stockade;

/// The bitcode must stay until `stockade_link` has returned.
extern "C" void stockade_add_module(const char *Bitcode, size_t Size) {
  addedModules().emplace_back(StringRef(Bitcode, Size), "a crate");
}

/// Does nothing, and returns false, unless the program is isolated.
extern "C" bool stockade_link(LLVMModuleRef Wrapped,
                              const char *const *Exported, size_t Count) {
  std::vector<MemoryBufferRef> Modules = std::exchange(addedModules(), {});
  if (!Options::get().isolates())
    return false;
  std::unique_ptr<MemoryBuffer> Std;
  if (!Options::get().Std.empty()) {
    auto File = MemoryBuffer::getFile(Options::get().Std, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
    if (!File)
      demand(createFileError(Options::get().Std, File.getError()));
    Std = std::move(*File);
    Modules.push_back(*Std);
  }
  Module &Base = *unwrap(Wrapped);
  readEachTypeOnce(Base.getContext());
  ProgramLinker Linker(Base);
  for (MemoryBufferRef Bitcode : Modules)
    Linker.add(Bitcode);
  Linker.link({Exported, Count});
  return true;
}
