#include <algorithm>
#include <filesystem>

#include "render/report.hpp"
#include "support/printable.hpp"

namespace warpmem::render {
namespace {

using support::printable;

constexpr std::size_t columns = 100;
constexpr const char *bold = "1", *faint = "2", *yellow = "1;33", *cyan = "1;36", *blue = "1;34";

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
  return text;
}

// Template names and generated lines can run to thousands of characters. The JSON has them whole.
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

std::string extent(const std::array<std::uint32_t, 3>& size) {
  if (size[2] != 1) return fmt::format("{},{},{}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{},{}", size[0], size[1]) : std::to_string(size[0]);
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

std::string machine_form(const profile::instruction& instruction) {
  if (instruction.widths.empty()) return "merged or removed by ptxas";
  std::string widths;
  for (const std::uint32_t width : instruction.widths) {
    if (width != 0) widths += fmt::format("{}{} B", widths.empty() ? "" : " + ", width);
  }
  return fmt::format("{}{}{}", widths, widths.empty() ? "" : ", ",
                     rules::amount(instruction.traffic.requests, "request"));
}

class writer {
 public:
  writer(rules::source_files& sources, const terminal_style& style) : sources_(sources), style_(style) {}

  void kernel(const kernel_view& view) {
    const profile::launch& launch = *view.launch;
    text_ += fmt::format("\n{}\n  launch {}", paint(bold, excerpt(launch.kernel)), launch.index);
    if (view.launches > 1) text_ += fmt::format(" (one of {})", view.launches);
    text_ +=
        fmt::format(": grid {}, block {}, {}", extent(launch.grid), extent(launch.block), printable(launch.target));
    const profile::resources& compiled = launch.compiled;
    if (compiled.is_known)
      text_ += fmt::format(", {} registers, {} B stack frame", compiled.registers, compiled.stack_frame);
    if (compiled.spill_stores != 0) {
      text_ += fmt::format(", spills of {} B stored and {} B loaded", compiled.spill_stores, compiled.spill_loads);
    }
    text_ += '\n';
    if (launch.is_sampled)
      remark(fmt::format("Sampled: the figures cover {} of the grid.", rules::amount(launch.blocks_run, "block")));
    if (!launch.completed) remark("The launch stopped early, so the figures are incomplete.");
    for (const std::string& each : launch.remarks) remark(each);
    traffic(launch);
  }

  void finding(const rules::finding& each) {
    const profile::access& access = *each.access;
    const char* colour = each.said.level == rules::severity::warning ? yellow : cyan;
    text_ += fmt::format("\n{} {} {} [{}]\n", paint(bold, place(access.at) + ":"),
                         paint(colour, fmt::format("{}:", name_of(each.said.level))), paint(bold, each.said.what),
                         each.broken->name);
    const std::string_view source = sources_.line(access.at.file, access.at.line);
    if (!source.empty())
      text_ += fmt::format("{} {}\n", paint(blue, fmt::format("{:>6} |", access.at.line)), excerpt(source));
    label("in", excerpt(each.launch->kernel));
    for (const profile::location& call : access.inlined_into) label("from", place(call));
    label("why", wrapped(each.said.why, label_width));
    label("fix", wrapped(each.said.fix, label_width));
    if (!access.doubt.empty()) label("note", fmt::format("These figures are estimates: {}.", access.doubt));
  }

  std::string finish(const report& shown) {
    const auto warnings = static_cast<std::size_t>(std::ranges::count(
        shown.findings, rules::severity::warning, [](const rules::finding& each) { return each.said.level; }));
    const std::size_t launches = shown.launches;
    text_ += fmt::format("\nwarpmem: {} and {} in {} launch{} of {}.", rules::amount(warnings, "warning"),
                         rules::amount(shown.findings.size() - warnings, "note"), launches, launches == 1 ? "" : "es",
                         rules::amount(shown.kernels.size(), "kernel"));
    if (!shown.findings.empty()) text_ += fmt::format(" For more: warpmem rules {}", shown.findings[0].broken->name);
    if (shown.outcome.status != 0)
      text_ += fmt::format("\nwarpmem: the program ended with status {}.", shown.outcome.status);
    return std::move(text_ += '\n');
  }

 private:
  static constexpr std::size_t label_width = 9;

  [[nodiscard]] std::string paint(const char* code, const std::string& text) const {
    return style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  void label(std::string_view name, const std::string& text) {
    text_ += fmt::format("{} {}\n", paint(blue, fmt::format("{:>7}:", name)), text);
  }

  void remark(const std::string& text) { text_ += fmt::format("  {}\n", paint(yellow, printable(text))); }

  void traffic(const profile::launch& launch) {
    struct line {
      std::vector<const profile::access*> accesses;
      std::vector<const profile::instruction*> removed;
    };
    std::map<profile::location, line> lines;
    for (const profile::access& each : launch.accesses) lines[{each.at.file, each.at.line}].accesses.push_back(&each);
    for (const profile::instruction& each : launch.removed) {
      if (style_.show_ptx) lines[{each.at.file, each.at.line}].removed.push_back(&each);
    }
    if (lines.empty()) return remark("No memory accesses.");
    text_ += paint(faint, fmt::format("{:26}{:>5}{:>14}{:>13}{:>18}{:>18}", "", "width", "requests", "each", "ideal",
                                      "distinct sectors"));
    text_ += '\n';
    std::vector<std::string_view> doubts;
    for (const auto& [at, each] : lines) {
      text_ += fmt::format("  {} {}\n", paint(blue, place(at) + " |"), excerpt(sources_.line(at.file, at.line)));
      for (const profile::access* access : each.accesses) {
        row(*access);
        if (!access->doubt.empty() && std::ranges::count(doubts, access->doubt) == 0)
          doubts.emplace_back(access->doubt);
      }
      for (const profile::instruction* instruction : each.removed) ptx(*instruction);
    }
    for (const std::string_view doubt : doubts) text_ += fmt::format("  ~ estimated: {}\n", doubt);
  }

  void row(const profile::access& access) {
    const profile::counts& traffic = access.traffic;
    std::string_view unit = unit_of(access.space);
    if (traffic.cost == traffic.requests) unit.remove_suffix(unit.ends_with("sses") ? 2 : 1);
    const std::string cost =
        fmt::format("{:>13} {:<10}", (access.doubt.empty() ? "" : "~") + rules::mean(traffic.each(traffic.cost)), unit);
    text_ +=
        fmt::format("      {:<20}{:>5}{:>14}{}{:>7}", fmt::format("{} {}", name_of(access.space), name_of(access.kind)),
                    access.width != 0 ? fmt::format("{} B", access.width) : "", grouped(traffic.requests),
                    traffic.excess() != 0 ? paint(bold, cost) : cost, rules::mean(traffic.each(traffic.ideal)));
    if (access.space == profile::memory_space::global) text_ += fmt::format("{:>18}", grouped(access.distinct_sectors));
    text_ += '\n';
    if (!style_.show_ptx) return;
    for (const profile::instruction& each : access.instructions) ptx(each);
  }

  void ptx(const profile::instruction& instruction) {
    text_ += paint(faint, fmt::format("        {:<56} // {}", excerpt(instruction.text), machine_form(instruction)));
    text_ += '\n';
  }

  rules::source_files& sources_;
  terminal_style style_;
  std::string text_;
};

}  // namespace

std::string terminal(const report& shown, rules::source_files& sources, const terminal_style& style) {
  writer out(sources, style);
  for (const kernel_view& each : shown.kernels) out.kernel(each);
  for (const rules::finding& each : shown.findings) out.finding(each);
  return out.finish(shown);
}

}  // namespace warpmem::render
