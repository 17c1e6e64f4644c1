// Saves and loads the structures of Flow.h. Both ends belong to one build of
// the toolchain, so the format is just their fields in order.

#ifndef STOCKADE_FLOW_FILE_H
#define STOCKADE_FLOW_FILE_H

#include <cstdint>
#include <fstream>
#include <string>
#include <type_traits>

namespace stockade::flow {
namespace detail {

/// \p Transfer reads or writes the bytes of one scalar.
template <typename T> void walk(T &Item, auto &Transfer) {
  if constexpr (std::is_scalar_v<T>) {
    Transfer(reinterpret_cast<char *>(&Item), sizeof Item);
  } else if constexpr (requires { Item.resize(0); }) {
    auto Length = static_cast<uint32_t>(Item.size());
    walk(Length, Transfer);
    Item.resize(Length);
    for (auto &Element : Item)
      walk(Element, Transfer);
  } else {
    Item.fields([&](auto &...Fields) { (walk(Fields, Transfer), ...); });
  }
}

} // namespace detail

template <typename T> bool save(T &Item, const std::string &Path) {
  std::ofstream File(Path, std::ios::binary);
  auto Write = [&](char *Bytes, std::streamsize Size) {
    File.write(Bytes, Size);
  };
  detail::walk(Item, Write);
  return File.flush().good();
}

template <typename T> bool load(T &Item, const std::string &Path) {
  std::ifstream File(Path, std::ios::binary);
  auto Read = [&](char *Bytes, std::streamsize Size) {
    File.read(Bytes, Size);
  };
  detail::walk(Item, Read);
  return File.good();
}

} // namespace stockade::flow

#endif
