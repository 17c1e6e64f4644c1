#include "abi/Abi.h"
#include "report/Passes.h"
#include "report/Save.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses SaveForVerifierPass::run(Module &M,
                                           ModuleAnalysisManager &Analyses) {
  // By this list it recognises a function again after inlining.
  NamedMDNode *Functions = M.getOrInsertNamedMetadata(abi::marker::Functions);
  for (Function &F : M)
    if (!F.isDeclaration() && F.getSubprogram())
      Functions->addOperand(F.getSubprogram());
  std::unique_ptr<Module> Copy = CloneModule(M);
  Enforce.run(*Copy, Analyses);
  saveReportFile(".bc",
                 [&](raw_ostream &Out) { WriteBitcodeToFile(*Copy, Out); });
  Analyses.clear(*Copy, Copy->getName());
  return PreservedAnalyses::all();
}

} // namespace stockade
