#include "hazards/reporter.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>

#include "hazards/advice.hpp"
#include "hazards/context.hpp"

namespace warpmem::hazards {
namespace {

using support::hazard_kind, support::hazard_place;

std::array<std::uint32_t, 3> position_in(const executor::extent& size, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % size.x), static_cast<std::uint32_t>(index / size.x % size.y),
          static_cast<std::uint32_t>(index / size.x / size.y)};
}

// Leaves out the tool's own frames.
std::vector<support::host_frame> frames_of(const std::vector<void*>& stack) {
  std::vector<support::host_frame> frames;
  for (void* each : stack) {
    Dl_info found{};
    link_map* object = nullptr;
    if (dladdr1(each, &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) continue;
    std::error_code ignored;
    const std::filesystem::path path =
        std::filesystem::canonical(*object->l_name != 0 ? object->l_name : "/proc/self/exe", ignored);
    if (path.empty() || path.filename().string().starts_with("libwarpmem_")) continue;
    // A return address is one past its call.
    frames.push_back({path, reinterpret_cast<std::uint64_t>(each) - object->l_addr - 1});
  }
  return frames;
}

std::string action_of(access_traits traits, std::uint32_t width) {
  const char* verb = traits.writes ? "write" : "read";
  if (traits.is_product) return "read by wgmma";
  if (traits.is_copy && traits.is_atomic) return "update by a bulk reduction";
  if (traits.is_copy) return fmt::format("{} by {} copy", verb, traits.is_bulk ? "a bulk" : "an asynchronous");
  const char* manner = traits.is_atomic         ? "atomic "
                       : traits.is_volatile     ? "volatile "
                       : traits.is_non_coherent ? "non-coherent "
                                                : "";
  return fmt::format("{}{} of {} byte{}", manner, traits.is_atomic ? "update" : verb, width, width == 1 ? "" : "s");
}

hazard_kind kind_of(conflict::reason why) {
  switch (why) {
    case conflict::streams:
      return hazard_kind::stream_order;
    case conflict::proxy:
      return hazard_kind::proxy_fence;
    case conflict::non_coherent:
      return hazard_kind::non_coherent;
    default:
      return hazard_kind::race;
  }
}

// 0 within a warp, 1 within a block, and 2 between blocks.
int reach(const conflict& of) { return of.old.block != of.fresh.block ? 2 : of.old.warp != of.fresh.warp ? 1 : 0; }

std::uint64_t digest(const std::vector<void*>& stack) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(stack.data()), std::span(stack).size_bytes()});
}

}  // namespace

void reporter::begin_launch(const kernel_facts& kernel, const executor::launch_info& launch) {
  kernel_ = &kernel;
  shared_variables_ = launch.shared_variables;
}

bool reporter::is_new(hazard_kind kind, std::uint64_t first, std::uint64_t second) {
  return reported_.insert({kind, std::min(first, second), std::max(first, second)}).second;
}

void reporter::add_thread(hazard_place& shown, serial block, unsigned thread) const {
  const work& launch = *context_.streams.find(block);
  shown.thread = position_in(launch.block, thread);
  shown.block = position_in(launch.grid, block - launch.first);
}

hazard_place reporter::show(const record& made, unsigned lane, bool with_stream) const {
  const access_traits traits = context_.places.traits(made.place);
  const work& owner = *context_.streams.find(made.block);
  auto [shown, width] = context_.places.at(made.place);
  if (traits.is_transfer) {
    shown.action = fmt::format("{} by {}",
                               owner.action != nullptr ? owner.action
                               : traits.writes         ? "write"
                                                       : "read",
                               owner.name);
  } else {
    shown.action = action_of(traits, width);
    add_thread(shown, made.block, made.warp * warp_size + lane);
    if (made.shape == record::copy) shown.thread.reset();
  }
  if (with_stream) shown.stream = owner.origin->stream;
  // In a library's kernel, the launch is the only line of the user's.
  if (with_stream || ptx::is_library_path(shown.at.file)) shown.frames = frames_of(owner.origin->stack);
  return shown;
}

hazard_place reporter::show(serial block, const thread_at& at, const char* action) const {
  hazard_place shown = kernel_->show(at.site, at.calls);
  shown.action = action;
  add_thread(shown, block, at.thread);
  return shown;
}

std::string reporter::describe_memory(ptx::state_space space, std::uint64_t address) const {
  if (space == ptx::state_space::local) return "a local variable";
  if (space != ptx::state_space::shared) {
    const std::optional<memory_range> found = context_.runtime.find_memory(address);
    return found ? fmt::format("offset {} of {}", address - found->address, found->description) : "freed memory";
  }
  for (const executor::shared_variable& each : shared_variables_) {
    if (address - each.offset < each.size) return fmt::format("offset {} of the {}", address - each.offset, each.name);
  }
  const executor::shared_variable& dynamic = shared_variables_[executor::shared_variable::dynamic_index];
  return fmt::format("offset {} of the {}", address - dynamic.offset, dynamic.name);
}

void reporter::report(const conflict& pair) {
  // A transfer has no place of its own but the call that issued it.
  const auto identity = [&](const record& of) -> std::uint64_t {
    return context_.places.traits(of.place).is_transfer ? digest(context_.streams.find(of.block)->origin->stack)
                                                        : of.place;
  };
  // Working in place, the toolkit's look-back trusts a block's status to show that it has read its tile, with no fence.
  const auto is_in_toolkit = [&](const record& of) { return context_.places.traits(of.place).is_in_toolkit; };
  if (pair.why != conflict::streams && !context_.is_strict && kernel_->is_toolkits && kernel_->has_waits &&
      is_in_toolkit(pair.old) && is_in_toolkit(pair.fresh)) {
    return;
  }
  const std::scoped_lock held(lock_);
  const bool is_race = kind_of(pair.why) == hazard_kind::race;
  if (is_race) raced_first_.insert(pair.old.place);
  if (is_new(kind_of(pair.why), identity(pair.old), identity(pair.fresh))) {
    return is_race ? held_back_.push_back(pair) : send(pair);
  }

  const auto places = [](const conflict& of) {
    return std::minmax({place_id{of.old.place}, place_id{of.fresh.place}});
  };
  for (conflict& each : held_back_) {
    if (is_race && places(each) == places(pair) && reach(each) < reach(pair)) each = pair;
  }
}

void reporter::send_held_back() {
  const std::scoped_lock held(lock_);
  // The command shows one report for a pair of lines, which may be several pairs of places.
  std::vector<conflict> all = std::exchange(held_back_, {});
  std::ranges::stable_sort(all, std::greater{}, reach);
  for (const conflict& each : all) send(each);
  for (const auto& [read, found] : std::exchange(held_back_uses_, {})) {
    if (!raced_first_.contains(read)) context_.runtime.report(found);
  }
}

void reporter::send(const conflict& pair) {
  const bool with_streams = pair.why == conflict::streams;
  support::hazard found{
      kind_of(pair.why),
      {show(pair.old, pair.old_lane, with_streams), show(pair.fresh, pair.lane, with_streams)},
      describe_memory(pair.is_shared ? ptx::state_space::shared : ptx::state_space::global, pair.address)};
  if (with_streams) {
    advise_on_streams(found, *context_.streams.find(pair.old.block), *context_.streams.find(pair.fresh.block));
  } else {
    advise_on_kernel(found, pair, context_.places, *kernel_);
  }
  context_.runtime.report(found);
}

void reporter::report_host(const record& old, std::uint64_t address, bool writes, const std::vector<void*>& stack) {
  const work& pending = *context_.streams.find(old.block);
  const std::scoped_lock held(lock_);
  if (!is_new(hazard_kind::stream_order, digest(pending.origin->stack), digest(stack))) return;
  const unsigned lane = *lanes_of{old.lanes_at(bytes_from(address % line_bytes, 1))};
  support::hazard found{hazard_kind::stream_order,
                        {show(old, lane, true),
                         {.action = writes ? "write by the host" : "read by the host", .frames = frames_of(stack)}},
                        describe_memory(ptx::state_space::global, address)};
  advise_on_host(found, pending);
  context_.runtime.report(found);
}

void reporter::report_use(serial block, const unwritten_read& read, const thread_at& use, const char* action) {
  // The toolkit computes with the unfilled end of a tile, and drops the outcome in ways that cannot be followed.
  const access_traits traits = context_.places.traits(read.place);
  if (traits.is_in_toolkit && !traits.is_atomic && read.space != ptx::state_space::global && !context_.is_strict)
    return;
  const std::scoped_lock held(lock_);
  if (!is_new(hazard_kind::uninitialised, read.place, read.place)) return;
  const record made{1, block, 1, 0, read.place, read.thread / warp_size, record::lane_set};
  support::hazard found{hazard_kind::uninitialised,
                        {show(made, read.thread % warp_size, false), show(block, use, action)},
                        describe_memory(read.space, read.address)};
  advise_on_unwritten(found, read.space);
  held_back_uses_.emplace_back(read.place, std::move(found));
}

void reporter::report_early_use(serial block, const thread_at& product, const thread_at& use) {
  const auto identity = [&](const thread_at& at) { return reinterpret_cast<std::uint64_t>(&(*kernel_)[at.site]); };
  const std::scoped_lock held(lock_);
  if (!is_new(hazard_kind::race, identity(product), identity(use))) return;
  support::hazard found{hazard_kind::race,
                        {show(block, product, "write by wgmma"), show(block, use, "use")},
                        "an accumulator's register"};
  advise_on_accumulator(found);
  context_.runtime.report(found);
}

void reporter::report_barriers(serial block, const thread_at& first, const thread_at& second) {
  const auto identity = [&](const thread_at& at) {
    return reinterpret_cast<std::uint64_t>(&(*kernel_)[at.site]) +
           (at.calls.empty() ? 0 : std::uint64_t{at.calls.back()} << 48);
  };
  const std::scoped_lock held(lock_);
  if (!is_new(hazard_kind::divergent_barrier, identity(first), identity(second))) return;
  support::hazard found{hazard_kind::divergent_barrier, {show(block, first, "wait"), show(block, second, "wait")}};
  advise_on_barriers(found);
  context_.runtime.report(found);
}

}  // namespace warpmem::hazards
