#include "render/hazards.hpp"

#include <fmt/ranges.h>

namespace warpmem::render {
namespace {

// A Thrust kernel's full name fills a screen.
constexpr std::size_t max_text_shown = 200;

std::string shortened(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.size() <= max_text_shown ? std::string(text) : std::string(text.substr(0, max_text_shown)) + "...";
}

std::string place_text(const support::hazard_place& place, rules::source_files& sources) {
  std::string text = "\n  " + place_heading(place);
  const auto add = [&](const char* label, const support::source_position& at) {
    if (at.line != 0) text += fmt::format("\n    {} {}:{}", label, at.file, at.line);
  };
  add("at", place.at);
  const std::string source = shortened(sources.line(place.at.file, place.at.line));
  if (!source.empty()) text += "\n      " + source;
  if (place.at.line == 0)
    text += fmt::format("\n    at an unknown line (build with {})", place.kernel.empty() ? "-g" : "-lineinfo");
  if (place.at.line == 0 && !place.instruction.empty())
    text += fmt::format("\n      {} (PTX line {})", place.instruction, place.ptx_line);
  for (const support::source_position& each : place.callers) add("called from", each);
  add("inside", place.inside);
  if (!place.kernel.empty()) text += "\n    in " + shortened(place.kernel);
  add("launched at", place.launched_at);
  return text;
}

}  // namespace

std::string place_heading(const support::hazard_place& place) {
  std::string text = place.action;
  if (place.thread) text += fmt::format(", thread ({})", fmt::join(*place.thread, ", "));
  if (place.block) text += fmt::format("{} block ({})", place.thread ? " of" : ",", fmt::join(*place.block, ", "));
  if (!place.stream.empty()) text += ", in " + place.stream;
  return text;
}

std::string hazard_text(const support::hazard& found, rules::source_files& sources) {
  std::string text = fmt::format("{} [{}]", name_of(found.kind).title, name_of(found.kind).name);
  for (const support::hazard_place& each : found.places) text += place_text(each, sources);
  if (!found.memory.empty()) text += "\n  memory: " + found.memory;
  return text + fmt::format("\n  why:    {}\n  fix:    {}", found.why, found.fix);
}

}  // namespace warpmem::render
