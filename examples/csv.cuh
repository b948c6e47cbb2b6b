// The syntax of a CSV file, as a machine of three states.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

using std::uint32_t;

enum csv_place : uint32_t {
  quote_opens,  // at a field's start, or after a closing quote, so that a doubled one closes and reopens
  unquoted,     // a quote here is text, as in 5" pipe
  quoted,
  csv_places,
};

struct csv_syntax {
  unsigned char separator;

  // `given` is empty for a comma.
  static csv_syntax with(const std::string& given) {
    if (given.size() > 1 || given.find_first_of("\"\r\n") == 0)
      throw std::runtime_error("the separator must be one byte, and not a quote or a line's end");
    return {static_cast<unsigned char>(given.empty() ? ',' : given[0])};
  }

  __host__ __device__ bool ends_field(uint32_t at, unsigned char byte) const {
    return at != quoted && byte == separator;
  }
  __host__ __device__ bool ends_record(uint32_t at, unsigned char byte) const {
    return at != quoted && (byte == '\n' || byte == '\r');
  }

  __host__ __device__ uint32_t next(uint32_t at, unsigned char byte) const {
    if (at == quoted) return byte == '"' ? quote_opens : quoted;
    if (ends_field(at, byte) || ends_record(at, byte)) return quote_opens;
    return byte == '"' && at == quote_opens ? quoted : unquoted;
  }
};
