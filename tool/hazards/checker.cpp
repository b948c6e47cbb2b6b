#include "hazards/checker.hpp"

#include "hazards/host_guard.hpp"
#include "hazards/launch_checks.hpp"
#include "hazards/transfer_checks.hpp"

namespace warpmem::hazards {

checker::checker(const settings& chosen, runtime_link link)
    : context_(std::make_unique<context>(chosen, std::move(link))),
      transfers_(std::make_unique<transfer_checks>(*context_)),
      observer_(make_launch_checks(*context_)) {
  budget::set_limit(chosen.max_bytes);
}

checker::~checker() = default;

stream_point checker::add_work(const stream_point& before) { return context_->streams.add(before); }

void checker::begin_work(const stream_point& point, work_origin origin) {
  context_->streams.begin(point, std::move(origin));
  transfers_->record_unordered();
}

void checker::transfer(const memory_box& to, const std::optional<memory_box>& from, const std::function<void()>& run) {
  transfers_->transfer(to, from);
  run();
  context_->end_work();
}

void checker::allocate_in_stream(std::uint64_t address) {
  work& made = context_->streams.number(1);
  made.name = "cudaMallocAsync";
  made.action = "allocation";
  if (allocation_shadow* memory = context_->shadow_at(address)) memory->allocated_by = made.first;
}

void checker::free_in_stream(std::uint64_t address, const char* call) { transfers_->free(address, call); }

void checker::release(std::uint64_t address) { context_->release(address); }

void checker::host_waited(const stream_point& point) {
  context_->streams.wait_for(point);
  context_->guard->relax();
}

void checker::host_waited_for_all() {
  context_->streams.wait_for_all();
  context_->guard->relax();
}

bool checker::guards_pages() const { return context_->guard->is_active(); }

host_touch checker::touch_from_host(std::uint64_t address, bool writes, const stack_reader& stack) {
  return context_->guard->touch(address, writes, stack);
}

void checker::close_page(std::uint64_t address) { context_->guard->close_page(address); }

}  // namespace warpmem::hazards
