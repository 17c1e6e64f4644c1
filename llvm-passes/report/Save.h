// Writes one of the report's files.

#ifndef STOCKADE_REPORT_SAVE_H
#define STOCKADE_REPORT_SAVE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace stockade {

/// Fails the build if it cannot.
void saveReportFile(llvm::StringRef Extension,
                    llvm::function_ref<void(llvm::raw_ostream &)> Write);

} // namespace stockade

#endif
