#include "render/comparison.hpp"

#include <cstring>
#include <fstream>
#include <set>

#include "render/json_parts.hpp"
#include "render/words.hpp"
#include "support/printable.hpp"

namespace warpmem::render {
namespace {

using support::failure;

// Over all of a kernel's launches, with a sample scaled to its grid.
struct kernel_sums {
  std::uint64_t launches = 0;
  double nanoseconds = 0, sectors = 0, wavefronts = 0;
  std::multiset<std::string> warnings;  // their rules
};

struct stored_report {
  std::vector<std::string> order;  // of the kernels' first launches
  std::map<std::string, kernel_sums> kernels;
  std::set<std::string> cards;  // an empty name for a launch with no prediction
  bool is_partial = false;
};

void add_stored_launch(stored_report& report, const value& launch) {
  const auto name = launch.at("kernel").get<std::string>();
  kernel_sums& sums = report.kernels[name];
  if (sums.launches++ == 0) report.order.push_back(name);
  const bool has_time = launch.contains("predicted");
  report.cards.insert(has_time ? launch["predicted"].at("gpu").get<std::string>() : "");
  if (has_time) sums.nanoseconds += 1000 * launch["predicted"].at("microseconds").get<double>();
  double times = 1;
  if (launch.at("sampled").get<bool>()) {
    for (const value& side : launch.at("grid")) times *= side.get<double>();
    times /= std::max(launch.at("blocks_run").get<double>(), 1.0);
  }
  for (const value& access : launch.at("accesses")) {
    sums.sectors += times * access.value("sectors", 0.0);
    sums.wavefronts += times * access.value("wavefronts", 0.0);
  }
}

// One launch at a time, since a report can be larger than the memory that this should take.
stored_report parse_report(std::istream& file) {
  stored_report report;
  std::string member;
  const value rest = value::parse(file, [&](int depth, value::parse_event_t event, const value& parsed) {
    if (depth == 1 && event == value::parse_event_t::key) member = parsed;
    const bool is_launch = depth == 2 && event == value::parse_event_t::object_end && member == "launches";
    if (is_launch) add_stored_launch(report, parsed);
    return !is_launch;
  });
  if (!rest.is_object() || !rest.contains("launches")) throw failure("it has no launches");
  if (rest.at("version") != 1)
    throw failure(fmt::format("it has version {}, and this warpmem reads 1", dump(rest["version"])));
  if (rest.contains("hazards")) throw failure("it is a report of warpmem check");
  for (const value& each : rest.at("findings")) {
    if (each.at("severity") == "warning")
      report.kernels[each.at("kernel")].warnings.insert(each.at("rule").get<std::string>());
  }
  report.is_partial = rest.at("program_status") != 0 || rest.value("interrupted", false);
  return report;
}

stored_report read_report(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const int start = file.peek();
  if (file.fail()) throw failure(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  const auto refusal = [&](std::string_view reason) {
    return failure(fmt::format("{} is not a report of warpmem explain --json: {}", path, reason));
  };
  if (start == std::ifstream::traits_type::eof()) throw refusal("it is empty");
  if (start == 0xff || start == 0xfe) throw refusal("it is saved as UTF-16, and must be UTF-8");
  try {
    return parse_report(file);
  } catch (const value::exception& error) {
    const std::string_view text = error.what();
    throw refusal(excerpt(text.substr(text.find("] ") + 2)));
  } catch (const failure& error) {
    throw refusal(error.what());
  }
}

double growth(double before, double after) { return before == after ? 0 : 100 * (after - before) / before; }

std::string change(double before, double after) {
  if (before == after) return before == 0 ? "" : "same";
  return before == 0 ? "new" : fmt::format("{:+.1f}%", growth(before, after));
}

std::string remarks_on(const kernel_sums& before, const kernel_sums& after) {
  std::string text;
  if (before.launches != after.launches)
    text += fmt::format("    launches: {} to {}\n", grouped(before.launches), grouped(after.launches));
  const auto list = [&](const char* label, const auto& in, const auto& not_in) {
    std::vector<std::string> rules;
    std::ranges::set_difference(in, not_in, std::back_inserter(rules));
    for (const std::string& each : rules) text += fmt::format("    {}: {}\n", label, excerpt(each));
  };
  list("new warning", after.warnings, before.warnings);
  list("warning gone", before.warnings, after.warnings);
  return text;
}

}  // namespace

comparison compare(const std::string& before, const std::string& after, std::optional<double> limit) {
  stored_report earlier = read_report(before), later = read_report(after);
  const bool by_time = earlier.cards == later.cards && !later.cards.contains("");
  std::vector<std::string> order = later.order;
  std::ranges::copy_if(earlier.order, std::back_inserter(order),
                       [&](const auto& name) { return !later.kernels.contains(name); });
  const std::map<std::string, std::string> names = shorten(order);
  std::size_t width = std::string_view("kernel").size(), over = 0, shared = 0;
  for (const auto& [kernel, name] : names) width = std::max(width, excerpt(name).size());

  std::string text;
  const auto add_row = [&](const std::string& name, const std::array<std::string, 5>& cells, const char* remark) {
    text += fmt::format("{:<{}}", name, width);
    for (std::size_t i = by_time ? 0 : 3; i < cells.size(); ++i) text += fmt::format("{:>12}", cells[i]);
    text += fmt::format("  {}", remark);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  add_row("kernel", {"old", "new", "time", "sectors", "wavefronts"}, "");
  for (const std::string& kernel : order) {
    const kernel_sums &was = earlier.kernels[kernel], &is = later.kernels[kernel];
    const std::string name = excerpt(names.at(kernel));
    if (was.launches == 0 || is.launches == 0) {
      add_row(name,
              {was.launches != 0 ? duration(was.nanoseconds) : "", is.launches != 0 ? duration(is.nanoseconds) : ""},
              was.launches == 0 ? "added" : "removed");
      continue;
    }
    const double grown = by_time ? growth(was.nanoseconds, is.nanoseconds)
                                 : std::max(growth(was.sectors, is.sectors), growth(was.wavefronts, is.wavefronts));
    const bool is_over = limit && grown > *limit;
    over += is_over ? 1 : 0;
    ++shared;
    add_row(name,
            {duration(was.nanoseconds), duration(is.nanoseconds), change(was.nanoseconds, is.nanoseconds),
             change(was.sectors, is.sectors), change(was.wavefronts, is.wavefronts)},
            is_over ? "over the limit" : "");
    text += remarks_on(was, is);
  }

  text += '\n';
  if (!by_time)
    text += "The reports do not both predict times for one card, so their sectors and wavefronts are compared.\n";
  if (earlier.is_partial) text += "The old report's program failed or was interrupted, so launches may be missing.\n";
  if (later.is_partial) text += "The new report's program failed or was interrupted, so launches may be missing.\n";
  // A check that has nothing to look at must not pass.
  if (limit && shared == 0)
    throw failure("the reports have no kernel in common, so --fail-over has nothing to compare");
  text += limit ? fmt::format("{} of {} grew by more than {}%.\n", over, rules::amount(shared, "kernel"), *limit)
                : fmt::format("{} in both reports.\n", rules::amount(shared, "kernel"));
  return {text, over != 0};
}

}  // namespace warpmem::render
