// Reading lines of numbers as a jagged tensor.
#pragma once

#include <cmath>
#include <cstdlib>
#include <string_view>

#include "support/files.hpp"

namespace support {

struct jagged {
  std::vector<float> values;
  std::vector<size_t> offsets{0};

  size_t rows() const { return offsets.size() - 1; }
};

// The field without the blanks and the quotes that a spreadsheet may put around it.
inline std::string_view trimmed(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  field.remove_suffix(field.size() - (field.find_last_not_of(" \t") + 1));
  const bool is_quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return is_quoted ? field.substr(1, field.size() - 2) : field;
}

inline float number(std::string_view field, size_t line) {
  std::string text(field);
  char* end = nullptr;
  const float value = std::strtof(text.c_str(), &end);
  if (end == text.c_str() + text.size() && std::isfinite(value)) return value;

  constexpr size_t most_shown = 40;
  text.resize(std::min(text.size(), most_shown));
  std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  throw std::runtime_error("line " + std::to_string(line) + ": '" + text +
                           "' is not a finite float. Give numbers with " +
                           "decimal points, between commas or between blanks, and no header");
}

// A line with a comma is split at commas alone, so that a decimal comma beside another separator is an error and not
// two numbers. Empty fields, with which a spreadsheet pads its short rows, are skipped.
inline jagged read_numbers(const column& lines) {
  jagged tensor;
  for (size_t r = 0; r < lines.rows(); ++r) {
    const std::string_view line(reinterpret_cast<const char*>(lines.row(r)), lines.length(r));
    const char* separators = line.find(',') == line.npos ? " \t" : ",";
    for (size_t begin = 0, end = 0; begin < line.size(); begin = end + 1) {
      end = std::min(line.find_first_of(separators, begin), line.size());
      const std::string_view field = trimmed(line.substr(begin, end - begin));
      if (!field.empty()) tensor.values.push_back(number(field, r + 1));
    }
    tensor.offsets.push_back(tensor.values.size());
  }
  return tensor;
}

}  // namespace support
