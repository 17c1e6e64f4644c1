// Casts between pointers and integers. The model follows an address through
// nearby arithmetic. One that goes further is exposed, and a pointer made from
// an integer of unknown origin may be to any exposed object.

#ifndef STOCKADE_MODEL_INTEGERS_H
#define STOCKADE_MODEL_INTEGERS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

namespace stockade::model {

/// Whether this subtracts an address, and so points to nothing.
bool isDistance(const llvm::Operator &Difference);

/// What a whole program does with the addresses that it turns into integers.
class AddressSurvey {
public:
  explicit AddressSurvey(llvm::Module &M);

  /// Whether the object of an `Address` mark may come back from an integer that
  /// the model cannot follow.
  bool isExposed(const llvm::Value &Mark) const {
    return Exposed.contains(&Mark);
  }

  /// Whether the model sees every object that the integer behind \p Pointer may
  /// be the address of.
  bool hasKnownOrigin(llvm::Value *Pointer) const;

private:
  llvm::DenseSet<const llvm::Value *> Exposed;
  /// Some number may be the distance from one object to another, so adding a
  /// number to an address may lead to any exposed object.
  bool KeepsDistances = false;
};

} // namespace stockade::model

#endif
