#include "render/report.hpp"

#include <algorithm>

namespace warpmem::render {
namespace {

std::string why_nothing_ran(const support::run_outcome& outcome) {
  if (!outcome.refusals.empty()) return "Every launch was refused.";
  if (outcome.has_accepted_launch)
    return "Each launch was in a graph that did not run, or behind a host function that had not returned.";
  if (outcome.calls_runtime) return "The program ended before its first launch.";
  return "The usual cause is a child process with the CUDA runtime linked statically, which warpmem cannot stand in "
         "for. Build it with -cudart shared, and let it inherit its environment.";
}

void add_launch(kernel_view& view, const profile::launch& launch) {
  const model::prediction& predicted = launch.timing.predicted;
  const model::demand asked = actual_demand(demand_of(launch), launch);
  ++view.launches;
  view.nanoseconds += predicted.nanoseconds;
  view.dram_bytes += asked.dram_read_bytes + asked.dram_write_bytes;
  view.time_by_limit.at(static_cast<std::size_t>(predicted.bound_by)) += predicted.nanoseconds;
  if (!launch.timing.doubt.empty()) view.doubts.insert(launch.timing.doubt);
  view.remarks.insert(launch.remarks.begin(), launch.remarks.end());
  if (launch.is_sampled) {
    view.remarks.insert(fmt::format("Sampled: the figures cover {} of the grid, and the times are scaled to all of it.",
                                    rules::amount(launch.blocks_run, "block")));
  }
  if (!launch.completed) view.remarks.insert("A launch stopped early, so its figures are incomplete.");
}

}  // namespace

report::report(profile::journal& journal, support::run_outcome outcome, rules::source_files& sources)
    : journal(journal), outcome(std::move(outcome)) {
  rules::checker checker(sources);
  std::map<std::string, std::size_t> places;
  journal.read([&](const profile::launch& launch, std::size_t) {
    checker.add(launch);
    const auto [entry, is_new] = places.try_emplace(launch.kernel, kernels.size());
    if (is_new) kernels.push_back({std::make_shared<const profile::launch>(launch)});
    add_launch(kernels[entry->second], launch);
    ++launches;
  });
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const kernel_view& each : kernels) names.push_back(each.launch->kernel);
  short_names = shorten(names);
  findings = checker.findings();
  for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding) {
    kernels[places.at(finding->launch->kernel)].launch = finding->launch;
  }
}

std::vector<std::string> closing_remarks(const support::run_outcome& outcome) {
  std::vector<std::string> remarks;
  std::uint64_t refused = 0;
  for (const auto& [launch, count] : outcome.refusals) refused += count;
  // A single one has been described already.
  if (refused > 1) remarks.push_back(fmt::format("{} launches were refused.", refused));

  std::uint64_t faults = 0, others = 0;
  for (const auto& each : outcome.stops) {
    if (each.is_child) ++(each.status == support::exit_status::fault ? faults : others);
  }
  if (faults != 0) {
    remarks.push_back(fmt::format("{} in child processes.{}", rules::amount(faults, "fault"),
                                  has_failed_check(outcome) ? "" : " The exit status is the parent's."));
  }
  if (others != 0) {
    remarks.push_back(fmt::format(
        "{} of the child processes stopped at an error or at something unsupported. The exit status is the parent's.",
        others));
  }
  if (!outcome.bad_reads.empty())
    remarks.push_back(
        fmt::format("{} read out of bounds, and got zeros.", rules::amount(outcome.bad_reads.size(), "line")));
  if (outcome.was_cut_short) remarks.emplace_back("--stop-after ended the program.");
  if (!outcome.has_launched && outcome.stops.empty() && outcome.interrupt == 0) {
    remarks.push_back("no kernel was launched. " + why_nothing_ran(outcome));
  }
  const std::string silenced =
      outcome.silenced_hazards != 0 ? fmt::format(", apart from {} silenced", outcome.silenced_hazards) : "";
  if (!outcome.hazards.empty()) {
    remarks.push_back(fmt::format("{} found{}.", rules::amount(outcome.hazards.size(), "hazard"), silenced));
  } else if (!silenced.empty()) {
    remarks.push_back(fmt::format("no hazard found{}.", silenced));
  }
  return remarks;
}

}  // namespace warpmem::render
