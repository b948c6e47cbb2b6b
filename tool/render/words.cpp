#include "render/words.hpp"

#include <algorithm>
#include <filesystem>

#include "support/printable.hpp"

namespace warpmem::render {
namespace {

using support::printable;

constexpr std::size_t longest_name = 40;
// A shorter launch is mostly the time to start it, so its own gain says little.
constexpr double least_real_launch = 10'000;

// Its first word at the outermost level that parentheses follow: what lies between the result and the parameters.
std::string_view bare_name(std::string_view name) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char each = name[i];
    if (depth == 0 && each == '(' && i > start && name[i - 1] != ':') return name.substr(start, i - start);
    if (depth == 0 && each == ' ') start = i + 1;
    depth += each == '<' || each == '(' ? 1 : each == '>' || each == ')' ? -1 : 0;
  }
  return name.substr(start);
}

std::string short_name(std::string_view kernel) {
  std::string name(bare_name(kernel));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;) name.erase(at, anonymous.size());
  const std::size_t arguments = std::min(name.find('<'), name.size());
  const std::size_t outer = name.find("::"), inner = name.rfind("::", arguments);
  std::string base = name.substr(0, arguments);
  // A library's inner namespaces, such as its version and `detail`, say nothing.
  if (outer < inner && inner != std::string::npos) base.erase(outer, inner - outer);
  if (arguments == name.size()) return base;
  return base + (base.size() + name.size() - arguments <= longest_name ? name.substr(arguments) : "<...>");
}

std::string times_as_fast(double speedup) {
  if (speedup < 1.05) return "hardly faster";
  if (speedup < 1.2) return fmt::format("about {:.0f}% faster", 100 * (speedup - 1));
  return fmt::format("about {:.{}f} times as fast", speedup, speedup < 10 ? 1 : 0);
}

}  // namespace

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
  return text;
}

std::string duration(double nanoseconds) {
  const auto [unit, name] = nanoseconds >= 1e9   ? std::pair(1e9, "s")
                            : nanoseconds >= 1e6 ? std::pair(1e6, "ms")
                                                 : std::pair(1e3, "us");
  const double amount = nanoseconds / unit;
  return fmt::format("{:.{}f} {}", amount, amount < 100 ? 1 : 0, name);
}

// Generated lines can run to thousands of characters. The JSON has them whole.
std::string excerpt(std::string_view text) {
  constexpr std::size_t limit = 2 * columns;
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  if (text.size() <= limit) return printable(text);
  std::size_t end = limit;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return printable(text.substr(0, end)) + "...";
}

std::string place(const profile::location& at) {
  if (at.line == 0) return "unknown line";
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::path(at.file).lexically_normal();
  const std::string relative = path.lexically_relative(std::filesystem::current_path(ignored));
  return fmt::format("{}:{}", printable(relative.empty() || relative.starts_with("..") ? path.string() : relative),
                     at.line);
}

std::string wrapped(std::string_view text, std::size_t indent) {
  std::string result;
  while (indent + text.size() > columns) {
    const std::size_t space = text.rfind(' ', columns - indent);
    if (space == std::string_view::npos) break;
    result += fmt::format("{}\n{:{}}", text.substr(0, space), "", indent);
    text.remove_prefix(space + 1);
  }
  return result.append(text);
}

const char* limit_text(model::limit bound) {
  constexpr std::array<const char*, model::limit_names.size()> texts = {"DRAM",
                                                                        "L2",
                                                                        "L1 and shared memory",
                                                                        "atomics on one address",
                                                                        "constant memory",
                                                                        "instructions",
                                                                        "starting blocks",
                                                                        "too few bytes in flight",
                                                                        "the launch itself"};
  return texts.at(static_cast<std::size_t>(bound));
}

std::string gain_text(const rules::finding& found) {
  const double now = found.launch->timing.predicted.nanoseconds;
  const std::string full = times_as_fast(found.full_gpu_speedup);
  if (found.is_hidden) return full + " on a full GPU, once the kernel's other findings are mended too";
  if (now < least_real_launch) return full + " on a full GPU";
  const std::string own =
      fmt::format("{} ({} to {})", times_as_fast(found.speedup), duration(now), duration(now / found.speedup));
  const bool differs = std::max(found.full_gpu_speedup / found.speedup, found.speedup / found.full_gpu_speedup) > 1.3 ||
                       (found.speedup < rules::warning_speedup) != (found.full_gpu_speedup < rules::warning_speedup);
  return differs ? fmt::format("{}; {} on a full GPU", own, full) : own;
}

std::map<std::string, std::string> shorten(const std::vector<std::string>& kernels) {
  std::map<std::string, std::string> names;
  std::map<std::string, unsigned> uses, seen;
  for (const std::string& each : kernels) ++uses[names[each] = short_name(each)];
  for (const std::string& each : kernels) {
    std::string& name = names[each];
    if (uses[name] > 1) name = fmt::format("{} #{}", name, ++seen[name]);
  }
  return names;
}

}  // namespace warpmem::render
