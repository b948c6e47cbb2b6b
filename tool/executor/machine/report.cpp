#include "executor/machine/report.hpp"

#include <fmt/format.h>

#include "executor/machine/block.hpp"
#include "executor/machine/errors.hpp"

namespace warpmem::executor {
namespace {

constexpr std::size_t max_callers_shown = 12;
constexpr std::size_t max_name_shown = 300;

// The operation's line, then those that it was inlined into or called from.
std::vector<ptx::source_line> source_lines(const warp& w, const op& at) {
  std::vector<ptx::source_line> lines;
  const op* each = &at;
  for (const frame* owner = w.current; owner != nullptr; each = owner->call, owner = owner->caller) {
    const instruction_site& site = w.runner.launch.code.sites[each->site];
    auto chain = site.module->inlining_chain(*site.function, *site.instruction);
    // The compiler gives line 0 to code that it merged or moved. The line before is the best that is known.
    for (const auto* earlier = site.instruction;
         !chain.empty() && ptx::user_line(chain) == nullptr && earlier != site.function->instructions.data();) {
      chain = site.module->inlining_chain(*site.function, *--earlier);
    }
    lines.insert(lines.end(), chain.begin(), chain.end());
  }
  return lines;
}

// A Thrust kernel's full name fills a screen.
std::string short_name(const ptx::function& kernel) {
  const std::string name = ptx::demangle(kernel.name);
  return name.size() <= max_name_shown ? name : name.substr(0, max_name_shown) + "...";
}

std::string report(const warp& w, const op& at, unsigned lane, const std::string& title, const std::string& detail) {
  const kernel& code = w.runner.launch.code;
  const extent thread = thread_position(w, lane);
  const extent& block = w.parent.position;
  std::string text = fmt::format("{}\n  kernel:  {}\n  thread:  ({}, {}, {}) of block ({}, {}, {})\n  source:  {}",
                                 title, short_name(*code.source), thread.x, thread.y, thread.z, block.x, block.y,
                                 block.z, short_location(w, at));
  const std::vector<ptx::source_line> lines = source_lines(w, at);
  if (const ptx::source_line* own = ptx::user_line(lines)) {
    const std::size_t position = own - lines.data();
    for (std::size_t i = position + 1; i < lines.size() && i <= position + max_callers_shown; ++i) {
      if (lines[i].line != 0) text += fmt::format("\n           called from {}:{}", lines[i].file, lines[i].line);
    }
    if (position > 0 && lines[0].line != 0) text += fmt::format("\n  inside:  {}:{}", lines[0].file, lines[0].line);
  }
  const ptx::instruction& instruction = *code.sites[at.site].instruction;
  text += fmt::format("\n  PTX:     {} (line {})", instruction.text(), instruction.ptx_line);
  if (!detail.empty()) text += "\n  ";
  for (const char c : detail) text += c == '\n' ? std::string("\n  ") : std::string(1, c);
  return text;
}

}  // namespace

extent thread_position(const warp& w, unsigned lane) {
  const extent& size = w.runner.launch.config.block;
  const unsigned linear = w.thread_of(lane);
  return {linear % size.x, linear / size.x % size.y, linear / size.x / size.y};
}

std::string short_location(const warp& w, const op& at) {
  const std::vector<ptx::source_line> lines = source_lines(w, at);
  const ptx::source_line* own = ptx::user_line(lines);
  return own != nullptr ? fmt::format("{}:{}", own->file, own->line) : "an unknown line (build with -lineinfo)";
}

void raise_fault(const warp& w, const op& at, unsigned lane, const std::string& title, const std::string& detail) {
  throw fault(report(w, at, lane, title, detail));
}

void raise_assertion(const warp& w, const op& at, unsigned lane, const std::string& title, const std::string& detail) {
  throw assertion(report(w, at, lane, title, detail));
}

void raise_unsupported(const warp& w, const op& at, unsigned lane, const std::string& title) {
  throw unsupported(report(w, at, lane, title, {}));
}

}  // namespace warpmem::executor
