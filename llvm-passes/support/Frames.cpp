#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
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

const DILocation *userFrame(const Instruction &I) {
  for (const DILocation *Frame = I.getDebugLoc(); Frame;
       Frame = Frame->getInlinedAt()) {
    StringRef File = Frame->getFilename();
    if (!isSystemSource(File) &&
        (File.starts_with("/") || !isSystemSource(Frame->getDirectory())))
      return Frame;
  }
  return nullptr;
}

std::string shownFile(const DILocation &Frame) {
  static const std::string Workspace = std::filesystem::current_path();
  StringRef File = Frame.getFilename(), Folder = Frame.getDirectory();
  StringRef Package = Folder.rsplit('/').second;
  bool IsInOtherPackage = !File.starts_with("/") && !Package.empty() &&
                          Folder != Workspace && !isSystemSource(Folder);
  return IsInOtherPackage ? (Package + "/" + File).str() : File.str();
}

} // namespace stockade
