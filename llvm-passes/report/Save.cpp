#include "report/Save.h"

#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/Support/Error.h"

using namespace llvm;

namespace stockade {

void saveReportFile(StringRef Extension,
                    function_ref<void(raw_ostream &)> Write) {
  std::string Path = Options::get().Report + Extension.str();
  if (Error Problem = writeToOutput(Path, [&](raw_ostream &Out) {
        Write(Out);
        return Error::success();
      }))
    failBuild("cannot write the report: " + toString(std::move(Problem)));
}

} // namespace stockade
