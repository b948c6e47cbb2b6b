#include "rules/findings.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace warpmem::rules {
namespace {

constexpr std::uintmax_t max_source_bytes = 64 << 20;

// Set-up code, such as one search for a block's share of the work, wastes a tiny part of what the kernel moves.
bool is_negligible(const profile::access& access, const profile::launch& launch) {
  std::uint64_t needed = 0;
  for (const profile::access& each : launch.accesses) needed += each.space == access.space ? each.traffic.ideal : 0;
  return 20 * access.traffic.excess() < needed;
}

// The first rule that an access breaks. Silencing it does not bring up a vaguer rule for the same access.
std::optional<finding> check_access(const profile::access& access, const profile::launch& launch,
                                    source_files& sources) {
  // The user cannot mend the library's accesses, and its tests watch them.
  if (access.is_in_warpmem) return std::nullopt;
  for (const rule* each : all()) {
    std::optional<diagnosis> said = each->check(access, launch);
    if (!said) continue;
    if (is_allowed(access.at.file, access.at.line, each->name, sources)) break;
    // Some accesses cost their ideal and still waste: they need not be made at all.
    const bool is_needless = access.space == profile::memory_space::local || access.traffic.ratio() < 1.5;
    if (!is_needless && is_negligible(access, launch)) said->level = severity::note;
    return finding{each, std::move(*said), nullptr,
                   0,    nullptr,          is_needless ? access.traffic.cost : access.traffic.excess()};
  }
  return std::nullopt;
}

bool outranks_on_its_line(const finding& a, const finding& b) {
  const auto rank = [](const finding& each) {
    return std::tuple(each.said.level, all().end() - std::ranges::find(all(), each.broken), each.excess);
  };
  return rank(a) > rank(b);
}

}  // namespace

const std::vector<std::string>& source_files::lines(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  std::error_code ignored;
  // file_size fails, with the largest value, for anything but a regular file.
  if (!is_new || std::filesystem::file_size(path, ignored) > max_source_bytes) return entry->second;
  std::ifstream file(path, std::ios::binary);
  for (std::string text; std::getline(file, text);) {
    if (entry->second.empty() && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (text.ends_with('\r')) text.pop_back();
    // The compiler ends a line at a lone carriage return too.
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = text.find('\r', start);
      entry->second.push_back(text.substr(start, end - start));
    }
  }
  return entry->second;
}

std::string_view source_files::line(const std::string& path, std::uint32_t number) {
  const std::vector<std::string>& text = lines(path);
  return number >= 1 && number <= text.size() ? std::string_view(text[number - 1]) : std::string_view();
}

bool allows(std::string_view line, std::string_view rule_name) {
  std::string text(line.substr(std::min({line.find("//"), line.find("/*"), line.size()})));
  std::erase_if(text, [](char each) { return each == ' ' || each == '\t'; });
  constexpr std::string_view opening = "warpmem:allow(";
  for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    const std::string names = fmt::format(",{},", text.substr(at, text.find(')', at) - at));
    if (names.find(fmt::format(",{},", rule_name)) != std::string::npos) return true;
  }
  return false;
}

bool is_allowed(const std::string& file, std::uint32_t line, std::string_view name, source_files& sources) {
  const std::string_view above = sources.line(file, line - 1);
  const std::string_view start = above.substr(std::min(above.find_first_not_of(" \t"), above.size()), 2);
  return allows(sources.line(file, line), name) || ((start == "//" || start == "/*") && allows(above, name));
}

void checker::add(const profile::launch& launch) {
  std::shared_ptr<const profile::launch> kept;
  for (std::size_t i = 0; i < launch.accesses.size(); ++i) {
    const profile::location& at = launch.accesses[i].at;
    std::optional<finding> next = check_access(launch.accesses[i], launch, sources_);
    if (!next) continue;
    const auto [entry, is_new] =
        by_line_.try_emplace({launch.kernel, at.file, at.line, at.line == 0 ? next->broken->name : ""});
    if (!is_new && !outranks_on_its_line(*next, entry->second)) continue;
    if (!kept) kept = std::make_shared<const profile::launch>(launch);
    next->launch = kept;
    next->position = launches_;
    next->access = &kept->accesses[i];
    entry->second = std::move(*next);
  }
  ++launches_;
}

std::vector<finding> checker::findings() const {
  std::vector<finding> result;
  result.reserve(by_line_.size());
  for (const auto& [where, each] : by_line_) result.push_back(each);
  std::ranges::sort(result, [](const finding& a, const finding& b) {
    return std::tie(b.said.level, b.excess, a.position, a.access) <
           std::tie(a.said.level, a.excess, b.position, b.access);
  });
  return result;
}

}  // namespace warpmem::rules
