// The two classes that build a Model. Their methods are spread over this folder
// by topic.

#ifndef STOCKADE_MODEL_BUILDER_H
#define STOCKADE_MODEL_BUILDER_H

#include "libc/Allocation.h"
#include "libc/Effects.h"
#include "marks/Fields.h"
#include "marks/Marks.h"
#include "model/Integers.h"
#include "model/Model.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/IntrinsicInst.h"

#include <numeric>

namespace stockade::model {

/// A value plus `Offset` plus any multiple of `Stride`. Most offsets end up in
/// a load or a store and never need a value of their own.
struct Address {
  flow::Value Base = flow::NoValue;
  int64_t Offset = 0;
  uint64_t Stride = 0;
  bool MayLeave = false;

  explicit operator bool() const { return Base != flow::NoValue; }
  Address moved(int64_t By, uint64_t Step = 0) const {
    return {Base, static_cast<int64_t>(static_cast<uint64_t>(Offset) + By),
            std::gcd(Stride, Step), MayLeave};
  }
  /// As moved(), by arithmetic that need not stay within the object.
  Address wrapped(int64_t By) const {
    Address Result = moved(By);
    Result.MayLeave = true;
    return Result;
  }
  Address anywhere() const { return moved(0, 1); }
};

/// Why an integer's flow is wanted. LLVM moves pointers around as integers,
/// whole or in pieces, and a program may compute with addresses as well.
enum class Purpose : uint8_t {
  /// It is stored or passed on. What rustc typed as a number carries nothing.
  Moving,
  /// It becomes a pointer, so anything that it was computed from counts.
  Addressing,
};

/// Who calls a function that has no body.
enum class Caller : uint8_t { Sysroot, Trusted, Untrusted };

/// An aggregate has a set of pointers for each of its parts.
unsigned partCount(const llvm::Type *Of);
const llvm::Function *asFunction(const llvm::Value *Callee);
/// Where in a trait object's vtable the callee comes from, if that is fixed.
std::optional<int64_t> vtableOffset(const llvm::CallBase &Call);
/// Whether the result of the call is exactly one new heap object.
bool createsBlock(const llvm::CallBase &Call);

class ProgramBuilder {
public:
  ProgramBuilder(llvm::Module &M, const Settings &How)
      : M(M), How(How), Addresses(M), Fields(M) {}
  Model build();

  uint32_t functionNumber(const llvm::Function &F) const {
    return FunctionNumbers.lookup(&F);
  }
  /// Nothing for a constant from which no function or variable can be reached.
  std::optional<uint32_t> globalNumber(llvm::GlobalVariable &Variable);
  /// The object that stands for a marked field, unless it is to stay a part of
  /// its container.
  std::optional<uint32_t> fieldNumber(Mark Field);
  bool isRecast(Mark Struct) const { return Fields.isRecast(Struct.Label); }
  uint32_t signatureNumber(llvm::FunctionType *Signature);

  llvm::Module &M;
  const Settings &How;
  const AddressSurvey Addresses;
  Model Built;

private:
  void declare(llvm::Function &F);
  void initialiseGlobals();
  bool isInert(const llvm::Constant &C);

  llvm::DenseMap<const llvm::Function *, uint32_t> FunctionNumbers;
  llvm::DenseMap<const llvm::GlobalVariable *, uint32_t> GlobalNumbers;
  llvm::DenseMap<llvm::FunctionType *, uint32_t> SignatureNumbers;
  llvm::DenseMap<const llvm::Constant *, bool> Inert;
  const FieldTable Fields;
  llvm::StringMap<uint32_t> FieldNumbers;
  bool SeparatesShared = false;
};

class FunctionBuilder {
public:
  FunctionBuilder(ProgramBuilder &Whole, uint32_t Number);

  // Instructions.cpp
  void translate(llvm::Function &F);
  void store(Address At, uint64_t Size, Address Stored);
  void use(flow::Op Kind, Address Used, flow::Site Where = flow::NoSite);

  // Values.cpp
  Address trace(llvm::Value *V, unsigned Part = 0,
                Purpose For = Purpose::Moving);

private:
  // Values.cpp
  flow::Value newValue() { return static_cast<flow::Value>(Code.Values++); }
  flow::Value exact(Address Of);
  Address define(flow::Statement S);
  Address pseudoGlobal(PseudoGlobal Which);
  Address load(Address At, uint64_t Size);
  Address untrust(Address Marked, flow::Site Where);
  void include(flow::Value Into, Address Included);
  Address unite(llvm::ArrayRef<Address> All);
  Address traceAll(llvm::Value *V, Purpose For);
  Address traceUncached(llvm::Value *V, unsigned Part, Purpose For);
  Address traceConstant(llvm::Constant &C, unsigned Part);
  Address traceOffset(llvm::GEPOperator &Step);
  Address traceLoad(llvm::LoadInst &Load, unsigned Part, Purpose For);
  Address traceArithmetic(llvm::Operator &Operation, Purpose For);
  void copyBlock(llvm::Value *To, llvm::Value *From, llvm::Value *Length);
  void finishMerges();
  std::pair<int64_t, uint64_t> extentOf(llvm::Type *Whole, unsigned Part) const;

  // Instructions.cpp
  flow::Site site(Site New);
  flow::Site note(llvm::Instruction &At) {
    return site({&At, Site::Role::Note});
  }
  void translate(llvm::Instruction &I);
  void storeValue(llvm::Value *Pointer, llvm::Value *Stored);

  // Calls.cpp
  Address traceCall(llvm::CallBase &Call, unsigned Part, Purpose For);
  Address traceField(llvm::CallBase &Call, Address Container, Mark Field);
  Address traceLent(llvm::CallBase &Call, Address Field, Mark Struct);
  Address traceIntrinsic(llvm::IntrinsicInst &Call, Purpose For);
  void translateCall(llvm::CallBase &Call);
  void demandProtection(llvm::CallBase &Call);
  void translateIntrinsic(llvm::IntrinsicInst &Call);
  void translateOrdinaryCall(llvm::CallBase &Call, const llvm::Function *Callee,
                             bool MayBeForeign);
  Address argument(llvm::CallBase &Call, unsigned Index, Purpose For);
  void giveResult(llvm::CallBase &Call, Address Result);
  void handToForeignCode(llvm::CallBase &Call);

  // Libraries.cpp
  void translateAllocation(llvm::CallBase &Call, AllocationKind Kind,
                           bool IsTrusted);
  void translateLibrary(llvm::CallBase &Call, const llvm::Function &Callee,
                        bool IsTrusted, bool IsSysroot);
  void translateChoice(llvm::CallBase &Call, Caller By);
  void translateRuntimeCall(llvm::CallBase &Call);
  void callBack(Address Callee, llvm::ArrayRef<Address> Arguments);
  void forceUnsafe(Address Object, llvm::Instruction &Because);
  void letOut(Address Leaving, llvm::Instruction &Because);
  Address received();

  // Libc.cpp
  class LibcCall;
  void translateEffects(llvm::CallBase &Call, const LibcFunction &Entry,
                        Caller By);

  // Formatting.cpp
  void summariseFormatting(llvm::Function &F);
  void noteFormatter(llvm::CallBase &Call);
  void summariseText(llvm::CallBase &Call);
  void summariseFormattingCall(llvm::CallBase &Call,
                               const llvm::Function &Callee);
  void callSink(llvm::Use &Table, Address Sink);
  void summariseSink(llvm::CallBase &Call);
  void callOnBehalf(llvm::Use &Handed, std::optional<uint64_t> TableOffset,
                    llvm::ArrayRef<Address> Arguments);

  // Assembly.cpp
  void translateAssembly(llvm::CallBase &Call);

  struct Merge {
    llvm::Instruction *Of;
    unsigned Part;
    Purpose For;
    flow::Value Into;
  };

  ProgramBuilder &Whole;
  const llvm::DataLayout &Layout;
  flow::Function &Code;
  std::vector<Site> &Sites;
  llvm::DenseMap<std::tuple<llvm::Value *, unsigned, unsigned>, Address> Traced;
  /// Phis and selects whose operands are still to be traced.
  std::vector<Merge> Unfinished;
  /// Operands that a summary has accounted for, and what flows in their place.
  llvm::DenseMap<const llvm::Use *, Address> Summarised;
};

/// Whether \p Store puts a value's address among formatting arguments.
bool storesFormattedValue(llvm::StoreInst &Store);
/// Whether a virtual call has the shape of `write_str` or `write_char`.
bool mayCallSink(const llvm::CallBase &Call, int64_t Offset);

} // namespace stockade::model

#endif
