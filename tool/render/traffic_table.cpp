#include <fmt/ranges.h>

#include <algorithm>

#include "render/terminal.hpp"
#include "support/printable.hpp"

namespace warpmem::render {
namespace {

using support::printable;

std::string extent(const std::array<std::uint32_t, 3>& size) {
  if (size[2] != 1) return fmt::format("{},{},{}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{},{}", size[0], size[1]) : std::to_string(size[0]);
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

class table_writer {
 public:
  table_writer(rules::source_files& sources, const terminal_style& style) : sources_(sources), style_(style) {}

  std::string kernel(const kernel_view& view) {
    const profile::launch& launch = *view.launch;
    text_ += fmt::format("\n{}\n  launch {}", paint(style_, bold, excerpt(launch.kernel)), launch.index);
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
    std::vector<std::string> bounds;
    for (std::size_t i = 0; i < model::limit_names.size(); ++i) {
      const double time = launch.timing.predicted.bounds[i];
      if (10 * time >= launch.timing.predicted.nanoseconds)
        bounds.push_back(fmt::format("{} {}", limit_text(static_cast<model::limit>(i)), duration(time)));
    }
    text_ += fmt::format("  {}\n", wrapped(fmt::format("{}, from: {}", duration(launch.timing.predicted.nanoseconds),
                                                       fmt::join(bounds, ", ")),
                                           2));
    traffic(launch);
    return std::move(text_);
  }

 private:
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
    if (lines.empty()) return static_cast<void>(text_ += "  No memory accesses.\n");
    text_ += paint(style_, faint,
                   fmt::format("{:26}{:>5}{:>14}{:>13}{:>18}{:>18}", "", "width", "requests", "each", "ideal",
                               "distinct sectors"));
    text_ += '\n';
    std::vector<std::string_view> doubts;
    for (const auto& [at, each] : lines) {
      text_ +=
          fmt::format("  {} {}\n", paint(style_, blue, place(at) + " |"), excerpt(sources_.line(at.file, at.line)));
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
                    traffic.excess() != 0 ? paint(style_, bold, cost) : cost, rules::mean(traffic.each(traffic.ideal)));
    if (access.space == profile::memory_space::global) text_ += fmt::format("{:>18}", grouped(access.distinct_sectors));
    text_ += '\n';
    if (!style_.show_ptx) return;
    for (const profile::instruction& each : access.instructions) ptx(each);
  }

  void ptx(const profile::instruction& instruction) {
    text_ +=
        paint(style_, faint, fmt::format("        {:<56} // {}", excerpt(instruction.text), machine_form(instruction)));
    text_ += '\n';
  }

  rules::source_files& sources_;
  terminal_style style_;
  std::string text_;
};

}  // namespace

std::string traffic_table(const kernel_view& view, rules::source_files& sources, const terminal_style& style) {
  return table_writer(sources, style).kernel(view);
}

}  // namespace warpmem::render
