#include <algorithm>

#include "render/report.hpp"

namespace warpmem::render {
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

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = visible_length(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else {
      result += text[0] == '\t' ? " " : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::vector<kernel_view> kernels_of(const report& shown) {
  std::vector<kernel_view> kernels;
  std::map<std::string_view, std::size_t> places;
  for (const profile::launch& launch : shown.launches) {
    const auto [entry, is_new] = places.try_emplace(launch.kernel, kernels.size());
    if (is_new) kernels.push_back({&launch});
    ++kernels[entry->second].launches;
  }
  for (auto finding = shown.findings.rbegin(); finding != shown.findings.rend(); ++finding) {
    kernels[places.at(finding->launch->kernel)].launch = finding->launch;
  }
  return kernels;
}

std::string rule_list() {
  std::string text;
  for (const rules::rule* each : rules::all()) text += fmt::format("{:<23}{}\n", each->name, each->summary);
  return text + "\n`warpmem rules NAME` explains one, with code before and after its fix.\n";
}

std::string rule_page(const rules::rule& which) {
  return fmt::format(
      "{0}: {1}\n\n{2}\n\n{3}\nTo silence it on one line, add there or on the line above: // warpmem: allow({0})\n",
      which.name, which.summary, which.explanation, rules::example_of(which));
}

}  // namespace warpmem::render
