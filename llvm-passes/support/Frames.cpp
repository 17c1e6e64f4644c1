#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"

#include <filesystem>

using namespace llvm;

namespace stockade {

bool isSystemSource(StringRef Path) {
  static constexpr std::array Folders{"/lib/rustlib/src/rust/", "/usr/include/",
                                      "/include/c++/", "/lib/clang/"};
  return Path.starts_with("/rustc/") || Path.starts_with("/rust/deps") ||
         any_of(Folders, [Path](StringRef In) { return Path.contains(In); });
}

static bool isSystem(const DIScope &Code) {
  StringRef File = Code.getFilename();
  return isSystemSource(File) ||
         (!File.starts_with("/") && isSystemSource(Code.getDirectory()));
}

const DILocation *userFrame(const Instruction &I) {
  for (const DILocation *Frame = I.getDebugLoc(); Frame;
       Frame = Frame->getInlinedAt())
    if (!isSystem(*Frame->getScope()))
      return Frame;
  return nullptr;
}

/// Cargo compiles the members of a workspace in its root, and other crates in
/// their own folders.
static bool isWorkspace(const DIScope &Code) {
  static const std::string Root = std::filesystem::current_path();
  return Code.getDirectory() == Root && !Code.getFilename().starts_with("/");
}

bool isInWorkspace(const Instruction &I) {
  const DILocation *Frame = userFrame(I);
  return Frame && isWorkspace(*Frame->getScope());
}

static bool isDependency(const DIScope &Code) {
  return !isSystem(Code) && !isWorkspace(Code);
}

bool isInDependency(const Function &F) {
  return F.getSubprogram() && isDependency(*F.getSubprogram());
}

/// rustc makes each crate an outermost namespace.
StringRef crateOf(const DIScope &Inner) {
  StringRef Crate;
  for (const DIScope *Scope = &Inner; Scope; Scope = Scope->getScope())
    if (isa<DINamespace>(Scope))
      Crate = Scope->getName();
  return Crate;
}

std::string shownFile(const DILocation &Frame) {
  StringRef File = Frame.getFilename(), Folder = Frame.getDirectory();
  StringRef Package = Folder.rsplit('/').second;
  bool IsInOtherPackage = !File.starts_with("/") && !Package.empty() &&
                          isDependency(*Frame.getScope());
  return IsInOtherPackage ? (Package + "/" + File).str() : File.str();
}

} // namespace stockade
