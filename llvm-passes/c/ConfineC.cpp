#include "c/ConfineC.h"

namespace stockade {
void registerCPipeline(llvm::PassBuilder &) {}
} // namespace stockade
