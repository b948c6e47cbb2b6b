#include "hazards/transfer_checks.hpp"

#include "hazards/reporter.hpp"

namespace warpmem::hazards {
namespace {

constexpr std::size_t max_unrecorded = 64;

record transfer_record(serial of, bool writes) {
  return {1, of, 0, 0, writes ? place_table::transfer_write : place_table::transfer_read, 0, record::copy};
}

template <class Visit>
void for_each_line_of(const memory_box& box, Visit visit) {
  for (std::uint64_t i = 0; i < box.rows(); ++i) for_each_line(box.row(i), box.width, visit);
}

}  // namespace

allocation_shadow* transfer_checks::check(const side& each) {
  record first = each.made;
  first.bytes = bytes_from(each.box.address % line_bytes, 1);
  allocation_shadow* memory = context_.shadow_for_work(each.box.address, first);
  if (memory == nullptr || !memory->has_user_beside_current(context_.streams)) return memory;
  const bool writes = each.made.place == place_table::transfer_write;
  work_filter before(context_.streams);
  for_each_line_of(each.box, [&](std::uint64_t address, byte_mask bytes) {
    const std::span<line_history> lines = memory->lines_of(memory->page_of(address));
    if (lines.empty()) return;
    for (const record& old : lines[address % page_bytes / line_bytes].records()) {
      const bool conflicts = (old.bytes & bytes) != 0 && (writes || context_.places.traits(old.place).writes);
      if (!conflicts || before.precedes_current(old.block)) continue;
      context_.reports->report(conflict::between(conflict::streams, old, each.made, address, old.bytes & bytes));
    }
  });
  return memory;
}

void transfer_checks::insert(const side& each) {
  allocation_shadow* memory = context_.shadow_at(each.box.address);
  if (memory == nullptr || !context_.streams.is_pending(each.made.block)) return;
  const stream_point& point = context_.streams.find(each.made.block)->point;
  const bool writes = each.made.place == place_table::transfer_write;
  work_filter before(context_.streams, point);
  for_each_line_of(each.box, [&](std::uint64_t address, byte_mask bytes) {
    line_history& line = memory->line(address, each.made.block);
    for (record& old : line.records()) {
      const bool is_covered = writes || !context_.places.traits(old.place).writes;
      if (old.block == each.made.block && old.place == each.made.place) {
        bytes |= std::exchange(old.bytes, 0);
      } else if (is_covered && old.block != each.made.block && before.precedes_current(old.block)) {
        old.bytes &= ~bytes;
      }
    }
    line.drop_empty();
    record made = each.made;
    made.bytes = bytes;
    line.push(made, writes);
  });
}

void transfer_checks::keep(const side& each, allocation_shadow& memory) {
  // The host is never ordered after a transfer until it waits.
  if (memory.range.is_host_visible) return insert(each);
  unrecorded_.push_back(each);
  if (unrecorded_.size() <= max_unrecorded) return;
  insert(unrecorded_.front());
  unrecorded_.pop_front();
}

void transfer_checks::record_unordered() {
  std::erase_if(unrecorded_, [&](const side& each) {
    const bool is_needed = !context_.streams.precedes_current(each.made.block);
    if (is_needed) insert(each);
    return is_needed || !context_.streams.is_pending(each.made.block);
  });
}

void transfer_checks::transfer(const memory_box& to, const std::optional<memory_box>& from) {
  work& made = context_.streams.number(1);
  made.name = from ? "a copy" : "a fill";
  const side read{from.value_or(memory_box{}), transfer_record(made.first, false)};
  const side write{to, transfer_record(made.first, true)};
  allocation_shadow* source = from ? check(read) : nullptr;
  allocation_shadow* target = check(write);
  if (source != nullptr) keep(read, *source);
  if (target == nullptr) return;
  keep(write, *target);
  const written_bytes* known = source != nullptr && source->written ? &*source->written : nullptr;
  for (std::uint64_t i = 0; target->written && i < to.rows(); ++i) {
    target->written->copy(to.row(i), known, read.box.row(i), to.width);
  }
}

void transfer_checks::free(std::uint64_t address, const char* call) {
  work& made = context_.streams.number(1);
  made.name = call;
  made.action = "free";
  if (const allocation_shadow* memory = context_.shadow_at(address)) {
    check({{address, memory->range.size}, transfer_record(made.first, true)});
  }
}

}  // namespace warpmem::hazards
