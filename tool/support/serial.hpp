// Values as bytes, for the tool's own processes. The format is binary because paths need not be valid UTF-8.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace warpmem::support {

template <class T>
std::string to_bytes(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

// Nothing if the bytes are cut short.
template <class T>
std::optional<T> from_bytes(std::string bytes) {
  std::istringstream in(std::move(bytes));
  try {
    T value;
    cereal::BinaryInputArchive{in}(value);
    return value;
  } catch (const cereal::Exception&) {
    return std::nullopt;
  }
}

}  // namespace warpmem::support
