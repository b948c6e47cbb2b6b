#include "hazards/context.hpp"

#include "hazards/host_guard.hpp"
#include "hazards/reporter.hpp"

namespace warpmem::hazards {

context::context(const settings& chosen, runtime_link link)
    : is_strict(chosen.is_strict),
      runtime(std::move(link)),
      reports(std::make_unique<reporter>(*this)),
      guard(std::make_unique<host_guard>(*this)) {}

context::~context() = default;

allocation_shadow* context::shadow_at(std::uint64_t address) {
  const std::scoped_lock held(lock_);
  const auto after = shadows_.upper_bound(address);
  if (after != shadows_.begin() && std::prev(after)->second.contains(address)) return &std::prev(after)->second;
  const std::optional<memory_range> found = runtime.find_memory(address);
  if (!found) return nullptr;
  allocation_shadow& made = shadows_.try_emplace(found->address, *found).first->second;
  if (found->is_host_visible) made.on_touch = [this, &made](std::size_t page) { guard->open(made, page); };
  return &made;
}

allocation_shadow* context::shadow_for_work(std::uint64_t address, const record& by) {
  allocation_shadow* found = shadow_at(address);
  if (found == nullptr) return nullptr;
  if (found->allocated_by != 0 && !streams.current().origin->is_host &&
      !streams.precedes_current(found->allocated_by)) {
    const record allocation{by.bytes, found->allocated_by, 0, 0, place_table::transfer_write, 0, record::copy};
    reports->report(conflict::between(conflict::streams, allocation, by, address / line_bytes * line_bytes, by.bytes));
  }
  const std::scoped_lock held(lock_);
  found->add_user(streams);

  return found;
}

void context::end_work() { guard->close(); }

void context::release(std::uint64_t address) {
  const auto found = shadows_.find(address);
  if (found == shadows_.end()) return;
  guard->forget(found->second);
  shadows_.erase(found);
  ++releases;
}

}  // namespace warpmem::hazards
