#include "rules/findings.hpp"

#include <algorithm>
#include <set>

#include "rules/gain.hpp"

namespace warpmem::rules {
namespace {

constexpr double least_speedup = 1.1;  // for a rule that needs a gain
// A request or two in a kernel that does a hundredth of the program's work, such as a look at each chunk's end, would
// stay small in a large run.
constexpr std::uint64_t most_stray_requests = 2;
constexpr double stray_share = 0.01;

struct cause {
  const rule* broken = nullptr;
  std::vector<flaw> flaws;
};

const profile::location& place_of(const flaw& found, const profile::launch& launch) {
  return found.said.is_of_kernel && launch.at.line != 0 ? launch.at : launch.accesses[found.access].at;
}

bool on_one_line(const profile::location& a, const profile::location& b) {
  return a.line != 0 && a.line == b.line && a.file == b.file;
}

void add_flaw(std::vector<cause>& causes, const rule* broken, flaw found, const profile::launch& launch) {
  const auto is_related = [&](const flaw& other) {
    return other.said.cause == found.said.cause || on_one_line(place_of(other, launch), place_of(found, launch));
  };
  const auto same = std::ranges::find_if(
      causes, [&](const cause& each) { return each.broken == broken && std::ranges::any_of(each.flaws, is_related); });
  (same != causes.end() ? *same : causes.emplace_back(cause{broken, {}})).flaws.push_back(std::move(found));
}

// An access breaks one rule at most, the most specific, and silencing that does not bring up a vaguer one. What is
// wrong with the whole kernel comes on top.
std::vector<cause> find_causes(const profile::launch& launch, source_files& sources) {
  std::vector<cause> causes;
  for (std::size_t i = 0; i < launch.accesses.size(); ++i) {
    // The user cannot mend the library's accesses, and its tests watch them.
    if (launch.accesses[i].is_in_warpmem) continue;
    bool is_diagnosed = false;
    for (const rule* each : all()) {
      if (is_diagnosed && each != all().back()) continue;
      std::optional<diagnosis> said = each->check(launch.accesses[i], launch);
      if (!said) continue;
      is_diagnosed = true;
      flaw found{i, std::move(*said)};
      const profile::location& at = place_of(found, launch);
      if (!is_allowed(at.file, at.line, each->name, sources)) add_flaw(causes, each, std::move(found), launch);
    }
  }
  std::erase_if(causes, [](const cause& each) {
    return std::ranges::none_of(each.flaws, [](const flaw& found) { return found.said.may_lead; });
  });
  return causes;
}

double speedup_by(const cause& mended, scenario before) {
  const double slow = before.nanoseconds();
  before.mend(mended.flaws);
  return std::max(slow / before.nanoseconds(), 1.0);
}

// The access whose own fix gains the most.
const flaw& leader_of(const cause& found, const scenario& full_size, const profile::launch& launch) {
  const auto rank = [&](const flaw& each) {
    const profile::access& access = launch.accesses[each.access];
    return std::tuple(each.said.may_lead, access.at.line != 0, speedup_by({found.broken, {each}}, full_size),
                      access.traffic.cost);
  };
  return *std::ranges::max_element(found.flaws, {}, rank);
}

finding assess(const cause& found, std::span<const cause> all_causes, const scenario& full_size,
               const profile::launch& launch) {
  const flaw& leader = leader_of(found, full_size, launch);
  finding made;
  made.broken = found.broken;
  made.said = leader.said;
  made.at = place_of(leader, launch);
  made.access = &launch.accesses[leader.access];
  if (made.at.file.ends_with(".py"))
    made.said.fix = launch.is_triton ? found.broken->triton_fix : found.broken->numba_fix;
  std::set<profile::location> others;
  for (const flaw& each : found.flaws) {
    const profile::location& at = place_of(each, launch);
    if (at.line != 0 && each.said.may_lead && !on_one_line(at, made.at)) others.insert({at.file, at.line});
  }
  made.also_at.assign(others.begin(), others.end());

  made.speedup = speedup_by(found, scenario(launch));
  made.full_gpu_speedup = speedup_by(found, full_size);
  made.saved_nanoseconds = std::max(launch.timing.predicted.nanoseconds * (1 - 1 / made.speedup),
                                    full_size.nanoseconds() * (1 - 1 / made.full_gpu_speedup));
  // Two causes that are as slow as each other would each gain little alone.
  scenario others_mended = full_size;
  for (const cause& each : all_causes) {
    if (&each != &found) others_mended.mend(each.flaws);
  }
  if (const double later = speedup_by(found, others_mended);
      made.full_gpu_speedup < warning_speedup && later >= warning_speedup) {
    made.full_gpu_speedup = later;
    made.is_hidden = true;
  }
  made.level = made.full_gpu_speedup >= warning_speedup ? severity::warning : severity::note;
  return made;
}

}  // namespace

const char* name_of(severity level) { return level == severity::warning ? "warning" : "note"; }

void checker::add(const profile::launch& launch) {
  const scenario full_size = scenario::at_full_size(launch);
  work_[launch.kernel] += full_size.nanoseconds();
  const std::vector<cause> causes = find_causes(launch, sources_);
  std::shared_ptr<const profile::launch> kept;
  for (const cause& each : causes) {
    finding next = assess(each, causes, full_size, launch);
    if (each.broken->needs_gain && next.full_gpu_speedup < least_speedup) continue;
    const auto [entry, is_new] = by_place_.try_emplace({launch.kernel, next.at.file, next.at.line, each.broken->name});
    finding& known = entry->second;
    const auto rank = [](const finding& of) {
      return std::pair(of.level, of.launch->timing.predicted.nanoseconds * (1 - 1 / of.speedup));
    };
    const double saved = known.saved_nanoseconds + next.saved_nanoseconds;
    if (!kept) kept = std::make_shared<const profile::launch>(launch);
    next.launch = kept;
    next.position = launches_;
    next.access = &kept->accesses[next.access - launch.accesses.data()];
    if (is_new || rank(next) > rank(known)) known = std::move(next);
    known.saved_nanoseconds = saved;
  }
  ++launches_;
}

std::vector<finding> checker::findings() const {
  double all_work = 0;
  for (const auto& [kernel, work] : work_) all_work += work;
  std::vector<finding> result;
  for (const auto& [where, each] : by_place_) {
    const bool is_stray =
        each.access->traffic.requests <= most_stray_requests && work_.at(each.launch->kernel) < stray_share * all_work;
    result.push_back(each);
    if (is_stray) result.back().level = severity::note;
  }
  std::ranges::stable_sort(result, std::greater{},
                           [](const finding& each) { return std::pair(each.level, each.saved_nanoseconds); });

  // Another launch may have had the same cause at its worst on another line.
  std::set<place> taken;
  std::erase_if(result, [&](const finding& each) {
    const std::string& kernel = each.launch->kernel;
    if (each.at.line == 0) return false;
    if (taken.contains({kernel, each.at.file, each.at.line, each.broken->name}) ||
        !taken.insert({kernel, each.at.file, each.at.line, each.said.is_of_kernel ? each.broken->name : ""}).second)
      return true;
    for (const profile::location& at : each.also_at) taken.insert({kernel, at.file, at.line, each.broken->name});
    return false;
  });
  return result;
}

}  // namespace warpmem::rules
