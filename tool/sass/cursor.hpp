// Reads a cubin's fields with their bounds checked. Everything here throws cubin_error.
#pragma once

#include "sass/cubin.hpp"

namespace warpmem::sass {

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw cubin_error("the cubin is cut short");
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value{};
  slice(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

struct cursor {
  std::string_view bytes;
  std::uint64_t at = 0;

  template <class T>
  T read() {
    at += sizeof(T);
    return read_at<T>(bytes, at - sizeof(T));
  }

  // Up to a NUL.
  std::string_view text() {
    const std::string_view found = slice(bytes, at, bytes.find('\0', at) - at);
    at += found.size() + 1;
    return found;
  }

  // A negative number comes back in two's complement.
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    throw cubin_error("a number in the cubin's line table is too long");
  }
};

}  // namespace warpmem::sass
