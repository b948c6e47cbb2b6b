#include "executor/machine/async_copies.hpp"

#include <algorithm>

#include "executor/machine/tensor_map.hpp"

namespace warpmem::executor {
namespace {

// A kernel may only ever wait for reads. Older groups then land, so that the snapshots do not pile up.
constexpr std::uint64_t max_unwritten_groups = 4;

void copy_and_fill(std::byte* to, const std::byte* from, std::uint32_t size, std::uint32_t source_size) {
  std::fill_n(std::copy_n(from, source_size, to), size - source_size, std::byte{0});
}

void carry_out(const async_copies::copy& what, bool is_to_shared) {
  if (what.convert == nullptr && what.swizzle == 0) {
    return copy_and_fill(what.target, what.source, what.size, what.source_size);
  }
  constexpr std::uint32_t chunk = tensor_map::chunk_bytes;
  for (std::uint32_t i = 0; i < what.size; i += chunk) {
    const std::uint32_t given = std::min(chunk, what.source_size - std::min(i, what.source_size));
    std::byte* to = what.target + (is_to_shared ? i ^ what.swizzle : i);
    const std::byte* from = given == 0 ? nullptr : what.source + (is_to_shared ? i : i ^ what.swizzle);
    if (what.convert != nullptr) {
      what.convert(to, from, given, what.how);
    } else {
      copy_and_fill(to, from, std::min(chunk, what.size - i), given);
    }
  }
}

}  // namespace

void async_copies::attach(std::span<std::byte> shared_memory, std::size_t threads) {
  shared_ = shared_memory;
  threads_ = threads;
}

async_copies::queue& async_copies::queue_of(family kind, unsigned thread) {
  queues_.resize(2 * threads_);
  return queues_[2 * thread + (kind == family::bulk ? 1 : 0)];
}

void async_copies::mark(marks& which, const std::byte* shared, std::size_t size, int change) {
  which.resize(shared_.size() / 4 + 1);
  std::uint16_t* first = which.data() + (shared - shared_.data()) / 4;
  for (std::size_t i = 0; i < (size + 3) / 4; ++i) first[i] += change;
  in_flight_ += change;
}

bool async_copies::any_marked(const marks& which, const std::byte* shared, std::size_t size) const {
  if (which.empty() || size == 0) return false;
  const std::size_t offset = shared - shared_.data();
  unsigned any = 0;
  for (std::size_t i = offset / 4; i <= (offset + size - 1) / 4; ++i) any |= which[i];
  return any != 0;
}

bool async_copies::is_being_written(const std::byte* shared, std::size_t size) const {
  return any_marked(writers_, shared, size);
}

bool async_copies::is_being_read(const std::byte* shared, std::size_t size) const {
  return any_marked(readers_, shared, size);
}

bool async_copies::is_being_multiplied(const std::byte* shared, std::size_t size) const {
  return any_marked(multipliers_, shared, size);
}

void async_copies::mark_multiplied(std::span<const std::uint32_t> chunks, int change) {
  for (const std::uint32_t each : chunks)
    mark(multipliers_, shared_.data() + each, matrix_operand::chunk_bytes, change);
}

void async_copies::issue(family kind, unsigned thread, const copy& added) {
  queue& own = queue_of(kind, thread);
  own.copies.push_back({added, own.open_group, next_serial_++, {}});
  if (kind == family::plain) {
    mark(writers_, added.target, added.size, 1);
  } else {
    mark(readers_, added.source, added.size, 1);
  }
}

void async_copies::commit(family kind, unsigned thread) { ++queue_of(kind, thread).open_group; }

void async_copies::notify_load(const copy& done, const std::byte* mbarrier) const {
  if (!on_progress) return;
  on_progress({done.site, done.thread, done.global_address, static_cast<std::uint64_t>(done.target - shared_.data()),
               done.size, done.source_size, true, true, true,
               mbarrier != nullptr ? static_cast<std::uint32_t>(mbarrier - shared_.data()) : copy_event::no_mbarrier,
               done.swizzle});
}

void async_copies::notify_store(const copy& done, bool has_read, bool has_written) const {
  if (!on_progress) return;
  const std::uint64_t source = has_read ? done.source - shared_.data() : 0;
  on_progress({done.site, done.thread, source, done.global_address, done.size, done.size, false, has_read, has_written,
               copy_event::no_mbarrier, done.swizzle});
}

void async_copies::complete(family kind, pending& done, const std::byte* mbarrier) {
  kind == family::plain ? notify_load(done.what, mbarrier) : notify_store(done.what, done.snapshot.empty(), true);
  carry_out(done.what, kind == family::plain);
  if (kind == family::plain) {
    mark(writers_, done.what.target, done.what.size, -1);
  } else if (done.snapshot.empty()) {
    mark(readers_, done.what.source, done.what.size, -1);
  }
}

void async_copies::wait(family kind, unsigned thread, unsigned groups_left, bool for_reads_only) {
  queue& own = queue_of(kind, thread);
  auto unfinished = own.copies.begin();
  for (pending& each : own.copies) {
    if (each.group + groups_left >= own.open_group) break;
    if (!for_reads_only || each.group + groups_left + max_unwritten_groups < own.open_group) {
      complete(kind, each);
      ++unfinished;
    } else if (each.snapshot.empty()) {
      mark(readers_, each.what.source, each.what.size, -1);
      notify_store(each.what, true, false);
      each.snapshot.assign(each.what.source, each.what.source + each.what.size);
      each.what.source = each.snapshot.data();
    }
  }
  own.copies.erase(own.copies.begin(), unfinished);
}

void async_copies::issue_on_mbarrier(std::byte* mbarrier, const copy& added) {
  mbarrier_work_[mbarrier].push_back({added, 0, 0});
  mark(writers_, added.target, added.size, 1);
}

void async_copies::arrive_after_copies(std::byte* mbarrier, unsigned thread) {
  mbarrier_work_[mbarrier].push_back({{}, thread, next_serial_});
}

async_copies::mbarrier_signal async_copies::complete_next(const std::byte* mbarrier) {
  const auto found = mbarrier_work_.find(mbarrier);
  if (found == mbarrier_work_.end() || found->second.empty()) return {};
  const mbarrier_work work = found->second.front();
  found->second.pop_front();
  if (work.what.size != 0) {
    notify_load(work.what, mbarrier);
    carry_out(work.what, true);
    mark(writers_, work.what.target, work.what.size, -1);
    return {work.what.size, 0};
  }
  std::vector<pending>& copies = queue_of(family::plain, work.thread).copies;
  auto each = copies.begin();
  for (; each != copies.end() && each->serial < work.serial; ++each) complete(family::plain, *each, mbarrier);
  copies.erase(copies.begin(), each);
  return {0, 1};
}

void async_copies::finish_block() {
  for (unsigned i = 0; i < queues_.size(); ++i) {
    for (pending& each : queues_[i].copies) complete(i % 2 == 0 ? family::plain : family::bulk, each);
    queues_[i].copies.clear();
  }
  for (const auto& [mbarrier, work] : mbarrier_work_) {
    while (!work.empty()) complete_next(mbarrier);
  }
}

}  // namespace warpmem::executor
