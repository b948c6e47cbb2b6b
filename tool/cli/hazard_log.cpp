#include "cli/hazard_log.hpp"

#include "cli/python_advice.hpp"
#include "ptx/module.hpp"
#include "render/hazards.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

std::string identity_of(const support::hazard_place& place) {
  if (place.at.line != 0) return fmt::format("{}:{}", place.at.file, place.at.line);
  std::string identity = place.kernel.empty() ? place.action : fmt::format("{} {}", place.kernel, place.ptx_line);
  for (const support::host_frame& each : place.frames) identity += fmt::format(" {}", each.address);
  return identity;
}

}  // namespace

void hazard_log::add(support::hazard found, support::run_outcome& outcome) {
  std::set<std::string> lines;
  for (support::hazard_place& each : found.places) {
    (each.kernel.empty() ? each.at : each.launched_at) = host_lines_.find(each);
    lines.insert(identity_of(each));
  }
  // One kernel may be silenced and another not, although they share the lines of a function.
  if (accepted_.silences(found, sources_)) {
    silenced_.emplace(found.kind, lines);
    outcome.silenced_hazards = silenced_.size();
  } else if (shown_.emplace(found.kind, lines).second) {
    word_for_python(found);
    for (support::hazard_place& each : found.places) each.kernel = ptx::demangle(each.kernel);
    support::print_message(render::hazard_text(found, sources_));
    outcome.hazards.push_back(std::move(found));
  }
}

}  // namespace warpmem::cli
