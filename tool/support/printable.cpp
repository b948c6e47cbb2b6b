#include "support/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace warpmem::support {
namespace {

// The length of the character that starts `text`, or 0 if it is not one to show.
std::size_t visible_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr char32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};  // 0x80 to 0x9f are control characters
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < lowest[length] || reorders_text ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text, line_ends ends) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = text[0] == '\n' && ends == line_ends::kept ? 1 : visible_length(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else {
      result += text[0] == '\t' ? " " : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

void print_message(std::string_view message) {
  std::fputs(("warpmem: " + printable(message, line_ends::kept) + "\n").c_str(), stderr);
}

}  // namespace warpmem::support
