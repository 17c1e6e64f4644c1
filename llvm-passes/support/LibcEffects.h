// What the functions of glibc on x86-64 Linux write through their arguments.

#ifndef STOCKADE_SUPPORT_LIBCEFFECTS_H
#define STOCKADE_SUPPORT_LIBCEFFECTS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace stockade {

/// One argument that is written through, unless it is null. It may be passed as
/// an integer, as is usual with `syscall`.
struct LibcWrite {
  enum class Extent : std::uint8_t {
    /// `Bytes`.
    Constant,
    /// `Bytes` times argument `Operand`.
    Argument,
    /// Argument `Operand` times the argument after it.
    Product,
    /// The `socklen_t` that argument `Operand` points to.
    Pointee,
    /// The `fd_set` words for as many descriptors as argument `Operand` says.
    DescriptorSet,
    /// The string in argument `Operand` with its terminator.
    String,
    /// The same, after the string that is already there.
    AppendedString,
    /// As AppendedString, but at most the next argument's count of characters.
    BoundedAppend,
    /// The output for the format in argument `Operand`.
    Formatted,
    /// Not the array itself but the buffers of its argument `Operand` iovecs.
    Iovec,
    /// The `msghdr`, and the name, control and iovec buffers that it points to.
    Msghdr,
    /// The same for each of argument `Operand` `mmsghdr`s.
    Mmsghdr,
  };

  unsigned Arg;
  Extent Size;
  uint64_t Bytes = 0;
  unsigned Operand = 0;

  /// Whether \p Call has these arguments. If not, it calls some other
  /// library's function of the same name.
  bool fits(const llvm::CallBase &Call) const;

  /// Whether pointers loaded from the argument are written through: one load
  /// away for an iovec, up to two for a message header.
  bool isIndirect() const {
    return Size == Extent::Iovec || Size == Extent::Msghdr ||
           Size == Extent::Mmsghdr;
  }
};

/// What may stand between a `%` and its conversion letter.
inline constexpr llvm::StringLiteral FormatModifiers =
    "0123456789$*.#+- 'IhlLqjzZt";

struct LibcFunction {
  llvm::SmallVector<LibcWrite, 2> Writes = {};
  /// The function keeps no pointer, calls nothing back, and writes nothing but
  /// `Writes`, errno and libc's own state. An untrusted caller then needs range
  /// checks and no gate.
  bool SelfContained = true;
  /// The result may point into this argument, as with `strchr`.
  std::optional<unsigned> ResultInto = std::nullopt;
  /// The first write copies what this argument points to, as with `memcpy`.
  std::optional<unsigned> CopiesFrom = std::nullopt;
  /// The writes may store pointers into this argument, as with `strtol`.
  std::optional<unsigned> StoresPointerInto = std::nullopt;
  /// This argument is a printf format, whose `%n` would be a further write.
  std::optional<unsigned> Format = std::nullopt;
  /// The format's values come in a `va_list`, the last argument.
  bool TakesVaList = false;
};

/// The effects of \p Call, or null if they are unknown. Takes constant
/// arguments into account: the number of a `syscall`, the command of `fcntl`,
/// `ioctl`, `prctl` and `futex`, and a format.
const LibcFunction *lookupLibc(const llvm::CallBase &Call);

/// The effects of \p Callee that hold for all arguments, or null.
const LibcFunction *lookupLibc(const llvm::Function &Callee);
const LibcFunction *lookupLibc(llvm::StringRef Name);

/// The effects of a printf-like \p Callee given a format without `%n`, or null
/// for any other function.
const LibcFunction *lookupPrintf(const llvm::Function &Callee);

/// For a function like `fcntl`, whose effects depend on a command.
struct LibcCommands {
  unsigned Arg = 0;
  llvm::SmallVector<uint64_t> Known;
};
LibcCommands commandsOf(const llvm::Function &Callee);

} // namespace stockade

#endif
