#include "marks/Fields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static constexpr StringLiteral TableName = "stockade.fields";

FieldTable::FieldTable(Module &M) : M(M) {
  if (const NamedMDNode *Rows = M.getNamedMetadata(TableName))
    for (const MDNode *Row : Rows->operands())
      Sizes[cast<MDString>(Row->getOperand(0))->getString()] =
          mdconst::extract<ConstantInt>(Row->getOperand(1))->getZExtValue();
}

std::string FieldTable::add(uint64_t Identity, uint64_t Size) {
  std::string Key = utohexstr(Identity, /*LowerCase=*/true);
  if (Size != 0 && Sizes.try_emplace(Key, Size).second) {
    LLVMContext &Ctx = M.getContext();
    Constant *Bytes = ConstantInt::get(Type::getInt64Ty(Ctx), Size);
    M.getOrInsertNamedMetadata(TableName)->addOperand(MDNode::get(
        Ctx, {MDString::get(Ctx, Key), ConstantAsMetadata::get(Bytes)}));
  }
  return Key;
}

void FieldTable::erase(Module &M) {
  if (NamedMDNode *Rows = M.getNamedMetadata(TableName))
    Rows->eraseFromParent();
}

} // namespace stockade
