// The terminal's report: a line for each kernel, and then what to mend.
#include "render/terminal.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/printable.hpp"

namespace warpmem::render {
namespace {

constexpr std::size_t label_width = 9, most_kernels = 15, most_names = 3, most_other_lines = 8;

std::string list_of(std::vector<std::string> items, std::size_t most) {
  const std::size_t more = items.size() - std::min(items.size(), most);
  items.resize(items.size() - more);
  return fmt::format("{}{}", fmt::join(items, ", "), more != 0 ? fmt::format(" and {} more", more) : "");
}

std::string launches_text(std::size_t count) {
  return fmt::format("{} launch{}", grouped(count), count == 1 ? "" : "es");
}

class report_writer {
 public:
  report_writer(const report& shown, rules::source_files& sources, const terminal_style& style)
      : shown_(shown), sources_(sources), style_(style) {}

  std::string write() {
    overview();
    for (const kernel_view& each : shown_.kernels)
      text_ += style_.show_tables ? traffic_table(each, sources_, style_) : "";
    findings();
    closing();
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string name_of_kernel(const profile::launch& launch) const {
    return excerpt(shown_.short_names.at(launch.kernel));
  }

  void overview() {
    if (shown_.kernels.empty()) return;
    std::vector<kernel_view> kernels = shown_.kernels;
    std::ranges::stable_sort(kernels, std::greater{}, &kernel_view::nanoseconds);
    double all = 0, left = 0;
    for (const kernel_view& each : kernels) all += each.nanoseconds;
    const std::size_t listed = style_.show_tables || kernels.size() <= most_kernels + 1 ? kernels.size() : most_kernels;
    std::size_t width = std::string_view("kernel").size();
    for (std::size_t i = 0; i < listed; ++i) width = std::max(width, name_of_kernel(*kernels[i].launch).size());

    std::string card = kernels[0].launch->timing.card;
    std::ranges::transform(card, card.begin(), [](unsigned char each) { return std::toupper(each); });
    text_ += fmt::format("\n{}\n", paint(style_, bold,
                                         fmt::format("Predicted for the {}: {} in {}", card, duration(all),
                                                     launches_text(shown_.launches))));
    text_ += paint(style_, faint,
                   fmt::format("  {:<{}}{:>10}{:>10}{:>7}{:>11}  {}", "kernel", width, "launches", "time", "share",
                               "DRAM GB/s", "limit")) +
             '\n';
    for (const kernel_view& each : std::span(kernels).first(listed)) {
      const auto limit =
          static_cast<model::limit>(std::ranges::max_element(each.time_by_limit) - each.time_by_limit.begin());
      text_ += fmt::format("  {:<{}}{:>10}{:>10}{:>6.0f}%{:>11}  {}\n", name_of_kernel(*each.launch), width,
                           grouped(each.launches), (each.doubts.empty() ? "" : "~") + duration(each.nanoseconds),
                           100 * each.nanoseconds / all, grouped(std::llround(each.dram_bytes / each.nanoseconds)),
                           limit_text(limit));
    }
    for (const kernel_view& each : std::span(kernels).subspan(listed)) left += each.nanoseconds;
    if (listed < kernels.size())
      text_ += fmt::format("  and {} more, which take {}\n", kernels.size() - listed, duration(left));
    remarks(kernels, listed);
  }

  // Each once, with the kernels that it is about unless that is all of them.
  void remarks(const std::vector<kernel_view>& kernels, std::size_t listed) {
    std::map<std::string, std::vector<std::string>> about;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      for (const std::string& each : kernels[i].remarks) about[each].push_back(name_of_kernel(*kernels[i].launch));
      for (const std::string& each : kernels[i].doubts) {
        if (i < listed) about[fmt::format("~ Unsure: {}.", each)].push_back(name_of_kernel(*kernels[i].launch));
      }
    }
    for (const auto& [remark, names] : about) {
      const std::string which = names.size() < kernels.size() ? fmt::format(" ({})", list_of(names, most_names)) : "";
      text_ += fmt::format("  {}\n", paint(style_, yellow, wrapped(support::printable(remark) + which, 2)));
    }
  }

  // A template or an inlined function has the same finding in each kernel, and is mended once.
  void findings() {
    std::vector<std::vector<const rules::finding*>> alike;
    std::map<std::tuple<std::string, std::uint32_t, const rules::rule*, rules::severity, std::string>, std::size_t>
        places;
    for (const rules::finding& each : shown_.findings) {
      if (each.level == rules::severity::note && !style_.show_notes) continue;
      const std::string apart = each.at.line == 0 ? each.launch->kernel : each.said.fix;
      const auto [entry, is_new] =
          places.try_emplace({each.at.file, each.at.line, each.broken, each.level, apart}, alike.size());
      (is_new ? alike.emplace_back() : alike[entry->second]).push_back(&each);
    }
    for (const auto& each : alike) finding(each);
  }

  void finding(const std::vector<const rules::finding*>& alike) {
    const rules::finding& worst = *alike[0];
    text_ += fmt::format("\n{} {} {} [{}]\n", paint(style_, bold, place(worst.at) + ":"),
                         paint(style_, worst.level == rules::severity::warning ? yellow : cyan,
                               fmt::format("{}:", name_of(worst.level))),
                         paint(style_, bold, worst.said.what), worst.broken->name);
    const std::string_view source = sources_.line(worst.at.file, worst.at.line);
    if (!source.empty())
      text_ += fmt::format("{} {}\n", paint(style_, blue, fmt::format("{:>6} |", worst.at.line)), excerpt(source));
    std::vector<std::string> kernels, lines;
    kernels.reserve(alike.size());
    for (const rules::finding* each : alike) kernels.push_back(name_of_kernel(*each->launch));
    lines.reserve(worst.also_at.size());
    for (const profile::location& at : worst.also_at)
      lines.push_back(at.file == worst.at.file ? fmt::format("line {}", at.line) : place(at));
    label("in", list_of(kernels, most_names));
    for (const profile::location& call : worst.access->inlined_into) {
      if (worst.at == worst.access->at) label("from", place(call));
    }
    if (!lines.empty()) label("also", list_of(lines, most_other_lines));
    label("why", worst.said.why);
    label("fix", worst.said.fix);
    label("gain", gain_text(worst));
    if (!worst.access->doubt.empty())
      label("note", fmt::format("These figures are estimates: {}.", worst.access->doubt));
  }

  void label(std::string_view name, const std::string& text) {
    text_ += fmt::format("{} {}\n", paint(style_, blue, fmt::format("{:>7}:", name)), wrapped(text, label_width));
  }

  void closing() {
    const auto warnings =
        static_cast<std::size_t>(std::ranges::count(shown_.findings, rules::severity::warning, &rules::finding::level));
    const std::size_t notes = shown_.findings.size() - warnings;
    text_ += fmt::format("\nwarpmem: {} and {} in {} of {}.", rules::amount(warnings, "warning"),
                         rules::amount(notes, "note"), launches_text(shown_.launches),
                         rules::amount(shown_.kernels.size(), "kernel"));
    if (warnings != 0 || (notes != 0 && style_.show_notes))
      text_ += fmt::format(" For more: warpmem rules {}", shown_.findings[0].broken->name);
    if (!style_.show_tables && shown_.launches != 0) {
      text_ += fmt::format("\nwarpmem: --verbose shows {}each line's traffic.",
                           notes != 0 && !style_.show_notes ? "the notes and " : "");
    }
    if (shown_.outcome.status != 0)
      text_ += fmt::format("\nwarpmem: the program ended with status {}.", shown_.outcome.status);
    text_ += '\n';
  }

  const report& shown_;
  rules::source_files& sources_;
  terminal_style style_;
  std::string text_;
};

}  // namespace

std::string terminal(const report& shown, rules::source_files& sources, const terminal_style& style) {
  return report_writer(shown, sources, style).write();
}

}  // namespace warpmem::render
