#include "profile/records.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace warpmem::profile {
namespace {

using form = model::spacing::form;

// Fields this close belong together even where the record's size is unknown.
constexpr std::uint64_t near_bytes = 64;

// Two instructions' first requests can be compared if they come from one warp and differ only by a shift.
struct family {
  operation kind;
  warp_id from;
  std::uint64_t stride;                // 0 unless the spacing is regular
  std::vector<std::uint64_t> offsets;  // of each lane from the first, unless the spacing is regular
  auto operator<=>(const family&) const = default;
};

struct member {
  std::uint64_t address;  // of lane 0, or where it would be
  const site_results::value_type* site;
};

std::pair<family, member> classify(const site_results::value_type& site) {
  const sample& first = site.second.seen.first;
  const model::spacing spacing = usual_spacing(site.second.seen);
  const unsigned leader = std::countr_zero(first.request.active);
  const std::uint64_t address = first.request.addresses[leader];
  family key{site.first.kind, first.from, static_cast<std::uint64_t>(std::abs(spacing.stride)), {}};
  if (spacing.kind != form::regular) {
    model::for_each_lane(first.request.active,
                         [&](unsigned lane) { key.offsets.push_back(first.request.addresses[lane] - address); });
  }
  return {key, {address - leader * spacing.stride, &site}};
}

found_record measure(std::span<const member> members, std::uint64_t stride) {
  // A thread that also reads its neighbour's record, as a stencil does, uses no new bytes of the array.
  std::set<std::uint64_t> bytes;
  found_record result;
  for (const member& each : members) {
    for (const model::piece& part : each.site->second.pieces) {
      ++result.instructions;
      for (std::uint64_t byte = each.address + part.offset, end = byte + part.width; byte < end; ++byte) {
        bytes.insert(stride != 0 ? byte % stride : byte);
      }
    }
  }
  result.bytes = bytes.size();
  return result;
}

}  // namespace

model::spacing usual_spacing(const observations& seen) {
  model::spacing usual;
  std::uint64_t most = 0, known = 0;
  for (const auto& [spacing, cost] : seen.spacings) {
    if (spacing.kind == form::unknown) continue;
    known += cost;
    if (cost > most) std::tie(usual, most) = std::tie(spacing, cost);
  }
  return 2 * most >= known ? usual : model::spacing{form::irregular};
}

std::map<site_key, found_record> find_records(const site_results& results) {
  std::map<family, std::vector<member>> families;
  for (const auto& site : results) {
    if (site.second.seen.first.request.active == 0) continue;
    auto [key, each] = classify(site);
    families[std::move(key)].push_back(each);
  }
  std::map<site_key, found_record> records;
  for (auto& [key, members] : families) {
    std::ranges::sort(members, {}, &member::address);
    const std::uint64_t reach = std::max(key.stride, near_bytes);
    for (auto first = members.begin(), end = first; first != members.end(); first = end) {
      for (++end; end != members.end() && end->address - end[-1].address <= reach;) ++end;
      found_record record = measure({first, end}, key.stride);
      record.number = records.size();
      for (const member& each : std::span(first, end)) records[each.site->first] = record;
    }
  }
  return records;
}

}  // namespace warpmem::profile
