#include "hazards/block_checks.hpp"

#include "hazards/pieces.hpp"

namespace warpmem::hazards {
namespace {

using executor::access_kind, executor::memory_event;
using ptx::state_space;

constexpr unsigned max_access_bytes = 32;
constexpr unsigned mbarrier_bytes = 8;
constexpr std::size_t prefetch_bytes = 8 * sizeof(line_history);

unsigned warps_of(const executor::launch_info& launch) { return (launch.block.count() + warp_size - 1) / warp_size; }

// Copies the bytes of a mask between two lines.
void copy_masked(std::byte* to, const std::byte* from, byte_mask bytes) {
  if (bytes == ~byte_mask{0}) return void(std::memcpy(to, from, line_bytes));
  while (bytes != 0) {
    const unsigned first = std::countr_zero(bytes), count = std::countr_one(bytes >> first);
    std::memcpy(to + first, from + first, count);
    bytes &= ~bytes_from(first, count);
  }
}

// What the lanes of a store are about to write.
class stored_values {
 public:
  stored_values(const memory_event& event, unsigned element_bytes) : width_(event.width) {
    if (event.holders != nullptr) {
      for (unsigned i = 0; i < std::bit_width(event.active) * width_; ++i) packed_[i] = event.held[event.holders[i]];
      lanes_ = packed_.data();
      return;
    }
    const unsigned register_bytes = std::max(element_bytes, 4U);
    lanes_ = event.registers->values<std::byte>(event.operands[0]);
    if (width_ == register_bytes && width_ == element_bytes) return;
    for (unsigned i = 0; i < width_ / element_bytes; ++i) {
      const std::byte* from = event.registers->values<std::byte>(event.operands[i]);
      std::byte* to = packed_.data() + i * element_bytes;
      element_bytes == 1   ? pack<1, 4>(to, from)
      : element_bytes == 2 ? pack<2, 4>(to, from)
      : element_bytes == 4 ? pack<4, 4>(to, from)
                           : pack<8, 8>(to, from);
    }
    lanes_ = packed_.data();
  }

  [[nodiscard]] bool are_equal(unsigned a, unsigned b) const { return std::memcmp(of(a), of(b), width_) == 0; }

  // The line as the piece leaves it. Only the piece's bytes mean anything.
  const std::byte* as_line(const record& piece) {
    const unsigned first = std::countr_zero(piece.bytes);
    if (first == 0 && piece.shape != record::lane_set && 1U << piece.shape == width_) return of(piece.lanes);
    for (byte_mask left = piece.bytes; left != 0;) {
      const unsigned at = std::countr_zero(left);
      const unsigned lane =
          piece.shape == record::lane_set ? std::countr_zero(piece.lanes) : piece.lanes + (at >> piece.shape);
      std::memcpy(line_.data() + at, of(lane), width_);
      left &= ~bytes_from(at, width_);
    }
    return line_.data();
  }

 private:
  template <unsigned Bytes, unsigned RegisterBytes>
  void pack(std::byte* to, const std::byte* from) const {
    for (unsigned lane = 0; lane < warp_size; ++lane)
      std::memcpy(to + lane * width_, from + lane * RegisterBytes, Bytes);
  }
  [[nodiscard]] const std::byte* of(unsigned lane) const { return lanes_ + lane * width_; }

  unsigned width_;
  const std::byte* lanes_;
  std::array<std::byte, warp_size * max_access_bytes> packed_;
  std::array<std::byte, line_bytes> line_;
};

}  // namespace

block_checks::block_checks(context& shared, kernel_facts& kernel, const executor::launch_info& launch,
                           std::size_t shared_bytes)
    : context_(shared),
      kernel_(kernel),
      launch_(shared.streams.current().first),
      threads_(launch.block.count()),
      has_other_workers_(launch.workers > 1),
      locks_(*shared.reports),
      flags_(kernel, order_, locks_, shared.flags),
      races_(shared, kernel, order_, locks_),
      shared_(shared_bytes),
      shadows_(shared),
      marks_(shared, shared_bytes, warps_of(launch)),
      values_(kernel, marks_, *shared.reports, warps_of(launch)),
      products_(kernel, *shared.reports, warps_of(launch)) {}

void block_checks::start(serial block, std::span<std::byte> shared_memory) {
  shared_memory_ = shared_memory;
  order_.start(block, threads_);
  locks_.clear();
  flags_.clear();
  races_.last_flag.reset();
  shared_.forget_all();
  marks_.clear();
  values_.start(block);
  products_.start(block);
}

std::byte* block_checks::host_of(bool is_shared, std::uint64_t address, const record& by) {
  return is_shared ? shared_memory_.data() + address : shadows_.at(address, by).host(address);
}

// A store's `values` go to memory here already, so that memory agrees with the history for the next lane or worker.
inline bool block_checks::visit(const access_plan& plan, std::uint64_t line, const record& piece,
                                const std::byte* values) {
  written_bytes* written = &marks_.shared_written;
  std::byte* memory = nullptr;
  line_history* history = nullptr;
  std::unique_lock<line_history> held;
  if (plan.is_shared) {
    memory = shared_memory_.data() + line;
    history = &shared_.line(line);
  } else {
    allocation_shadow& shadow = shadows_.at(line + std::countr_zero(piece.bytes), piece);
    written = shadow.written ? &*shadow.written : nullptr;
    memory = shadow.host(line);
    history = &shadow.line(line, launch_);
    // The next warps mostly go on from here, and taking a lock waits for its line.
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(history) + prefetch_bytes), 1);
    if (has_other_workers_) held = std::unique_lock(*history);
  }
  races_.visit(plan, *history, line, piece, {values, memory});
  if (values != nullptr) copy_masked(memory, values, piece.bytes);
  if (written == nullptr || plan.traits.is_copy) return false;
  if (!plan.traits.is_store()) return (piece.bytes & ~written->of_line(line)) != 0;
  written->add(line, piece.bytes);
  return false;
}

void block_checks::visit_range(const access_plan& plan, std::uint64_t address, std::uint32_t size, record made,
                               const std::byte* values) {
  if (size == 0) return;
  if (plan.is_shared) admit(access_class::other, address, address + size - 1);
  for_each_line(address, size, [&](std::uint64_t line, byte_mask bytes) {
    std::array<std::byte, line_bytes> as_line;
    const unsigned first = std::countr_zero(bytes);
    if (values != nullptr) std::memcpy(as_line.data() + first, values + (line + first - address), std::popcount(bytes));
    made.bytes = bytes;
    visit(plan, line, made, values != nullptr ? as_line.data() : nullptr);
  });
}

void block_checks::visit_line(const access_plan& plan, std::uint32_t line, const record& piece) {
  admit(access_class::other, line, line + line_bytes - 1);
  races_.visit(plan, shared_.line(line), line, piece);
}

bool block_checks::check_pieces(const memory_event& event, const access_plan& plan, place_id place) {
  record made = record_of(event.warp, place);
  if (locks_.is_held(event.warp)) locks_.mark_unfenced(made, event.active);
  if (event.kind == access_kind::store && !context_.is_strict) {
    stored_values stored(event, kernel_[event.site].element_bytes);
    for_each_piece(
        event.addresses, event.active, event.width, made,
        [&](unsigned a, unsigned b) { return stored.are_equal(a, b); },
        [&](std::uint64_t line, const record& piece) { visit(plan, line, piece, stored.as_line(piece)); });
    return false;
  }
  bool misses = false;
  for_each_piece(
      event.addresses, event.active, event.width, made,
      [&](unsigned, unsigned) { return event.kind != access_kind::store; },
      [&](std::uint64_t line, const record& piece) { misses |= visit(plan, line, piece, nullptr); });
  return misses;
}

shared_history::logged_access* block_checks::admit(access_class kind, std::uint32_t first, std::uint32_t last) {
  return shared_.admit(kind, first, last, [this](const shared_history::logged_access& each) {
    const access_plan plan = plan_for(each.place, true);
    record made = record_of(each.warp, each.place);
    made.time = each.time;
    for_each_piece(
        each.addresses.data(), each.active, each.width, made, [](unsigned, unsigned) { return true; },
        [&](std::uint64_t line, const record& piece) { races_.visit(plan, shared_.line(line), line, piece); });
  });
}

bool block_checks::access_shared(const memory_event& event, const access_plan& plan, place_id place) {
  std::array<std::uint32_t, warp_size> addresses;
  const auto any = static_cast<std::uint32_t>(event.addresses[std::countr_zero(event.active)]);
  for (unsigned i = 0; i < warp_size; ++i) addresses[i] = event.addresses[i];
  for (const unsigned lane : lanes_of{~event.active}) addresses[lane] = any;
  std::uint32_t first = any, last = any;
  for (const std::uint32_t each : addresses) first = std::min(first, each), last = std::max(last, each);
  last += event.width - 1;

  // The log does not outlast a barrier, as the check of proxy fences would need, and knows nothing of locks.
  const bool may_log = !kernel_.has_bulk_copies && !locks_.is_held(event.warp);
  shared_history::logged_access* entry = admit(may_log ? plan.kind : access_class::other, first, last);
  if (entry == nullptr) return check_pieces(event, plan, place);
  entry->place = place;
  entry->warp = event.warp;
  entry->time = order_.time_of(event.warp);
  entry->width = event.width;
  entry->active = event.active;
  entry->addresses = addresses;
  byte_mask unwritten = 0;
  if (last - first < warp_size * line_bytes) {
    for (std::uint32_t line = first / line_bytes; line <= last / line_bytes; ++line)
      unwritten |= ~marks_.shared_written.of_line(line * line_bytes);
    if (unwritten == 0) return false;
  }
  unwritten = 0;
  for (const std::uint32_t each : addresses) unwritten |= ~marks_.shared_written.of_line(each) >> each % line_bytes;
  return (unwritten & bytes_from(0, event.width)) != 0;
}

void block_checks::access_local(const memory_event& event) {
  if (event.kind != access_kind::store) {
    if (!marks_.misses_local(event)) return;
    return values_.load(event, kernel_.place(event.site, false, event.width, {event.call_sites, event.call_depth}));
  }
  marks_.write_local(event);
  if (event.registers->is_traced) values_.store(event);
}

void block_checks::access(const memory_event& event) {
  if (event.space == state_space::local) return access_local(event);

  const bool is_copy_target = event.kind == access_kind::async_write || event.kind == access_kind::bulk_write;
  const place_id place = kernel_.place(event.site, is_copy_target, event.width, {event.call_sites, event.call_depth});
  if (event.kind >= access_kind::async_read) return issue_copy(event, place);

  const bool is_shared = event.space == state_space::shared;
  const access_plan plan = plan_for(place, is_shared);
  const bool misses = is_shared ? access_shared(event, plan, place) : check_pieces(event, plan, place);
  if (misses) values_.load(event, place);
  if (event.kind == access_kind::store && event.registers->is_traced) values_.store(event);
  for (const unsigned lane : lanes_of{misses && plan.traits.is_atomic ? event.active : 0}) {
    marks_.write({event.space, 0, event.addresses[lane]}, event.width);
  }

  if (plan.traits.decides && plan.traits.is_strong) races_.last_flag = place;
  if ((!plan.traits.is_strong && !plan.traits.is_volatile) || !flags_.has_work()) return;
  // Otherwise the first thread through a barrier made of a counter could reach the next one before the others have
  // looked again. They would acquire that arrival too, which would hide the races in between.
  event.registers->gives_way = kernel_[event.site].waits;
  flags_.pass(event, place, [&](unsigned lane) {
    std::uint32_t word = 0;
    std::memcpy(&word, host_of(is_shared, event.addresses[lane], record_of(event.warp, place)),
                std::min<std::size_t>(event.width, sizeof word));
    return word;
  });
}

void block_checks::reach_barrier(const executor::warp_event& at, unsigned number, bool waits, bool is_counted) {
  if (is_counted) return order_.reach_barrier(at.warp, number, waits);
  if (!kernel_[at.site].is_aligned_barrier) return;
  const thread_at own{at.site, at.warp * warp_size + std::countr_zero(at.active), {at.call_sites, at.call_depth}};
  const auto is_same = [&](std::uint32_t a, std::uint32_t b) { return a == b || kernel_.is_same_source(a, b); };
  std::optional<first_waiter>& first = waiters_[number];
  if (!first) {
    first = {own.site, own.thread, {own.calls.begin(), own.calls.end()}};
  } else if (!is_same(first->site, at.site) || !std::ranges::equal(first->calls, own.calls, is_same)) {
    context_.reports->report_barriers(order_.block(), {first->site, first->thread, first->calls}, own);
  }
}

void block_checks::open_barrier(unsigned number) {
  waiters_[number].reset();
  if (order_.open_barrier(number) && !kernel_.has_bulk_copies) shared_.forget_all();
}

void block_checks::fence(const executor::warp_event& at) {
  order_.fence(at.warp, at.active, kernel_[at.site]);
  locks_.fence(at.warp, at.active, kernel_[at.site]);
}

void block_checks::use_mbarrier(const executor::warp_event& at, std::uint32_t address, executor::mbarrier_use use) {
  using enum executor::mbarrier_use;
  if (use == end_phase) return order_.end_phase(address);
  const site_facts& how = kernel_[at.site];
  record made = record_of(at.warp, kernel_.place(at.site, false, mbarrier_bytes, {at.call_sites, at.call_depth}));
  made.lanes = at.active;
  access_plan plan = plan_for(made.place, true);
  // Only its initialisation can race with the others.
  plan.records = use == write;
  visit_range(plan, address, mbarrier_bytes, made);
  if (use == write) order_.reset_mbarrier(address);
  if (use == arrive) order_.arrive(at.warp, std::countr_zero(at.active), address, how.releases);
  if (use == pass) order_.pass(at.warp, at.active, address, how.acquires);
}

void block_checks::print(const executor::warp_event& at, state_space space, std::uint64_t address, std::uint32_t size) {
  const thread_at user{at.site, at.warp * warp_size + std::countr_zero(at.active), {at.call_sites, at.call_depth}};
  const byte_address first{space, user.thread, address};
  const place_id place = kernel_.place(at.site, false, size, user.calls);
  if (space == state_space::global) {
    record made = record_of(at.warp, place);
    made.lanes = at.active;
    visit_range(plan_for(place, false), address, size, made);
  }
  if (const std::uint32_t missing = marks_.missing(first, size)) {
    values_.use_memory(first + std::countr_zero(missing), place, user, "use in printf");
  }
}

}  // namespace warpmem::hazards
