#include "hazards/stream_order.hpp"

#include <algorithm>

#include "hazards/budget.hpp"
#include "support/failure.hpp"

namespace warpmem::hazards {
namespace {

constexpr std::int64_t bytes_of_work = sizeof(work);

}  // namespace

stream_point stream_order::add(stream_point before) {
  before.join(host_);
  // Two branches cannot both go on with one timeline.
  if (before.tick == 0 || last_ticks_[before.timeline] != before.tick) {
    before.others.raise(before.timeline, before.tick);
    before.timeline = last_ticks_.size();
    last_ticks_.push_back(0);
  }
  before.tick = ++last_ticks_[before.timeline];
  issued_.others.raise(before.timeline, before.tick);
  return before;
}

void stream_order::wait_for(const stream_point& awaited) {
  host_.join(awaited);
  while (!pending_.empty() && !is_pending(pending_.front().point.timeline, pending_.front().point.tick)) {
    pending_.pop_front();
    budget::give_back(bytes_of_work);
  }
}

void stream_order::begin(const stream_point& point, work_origin origin) {
  running_ = point;
  running_origin_ = &*origins_.insert(std::move(origin)).first;
}

work& stream_order::number(std::uint64_t parts) {
  if (parts >= UINT32_MAX - next_)
    throw support::failure("the checks cannot follow more than 2^32 blocks in a process");
  budget::take(bytes_of_work);
  pending_.push_back({next_, static_cast<serial>(parts), running_, running_origin_});
  next_ += parts;
  return pending_.back();
}

const work* stream_order::find(serial part) const {
  const auto after = std::ranges::upper_bound(pending_, part, {}, &work::first);
  return after == pending_.begin() ? nullptr : &*std::prev(after);
}

bool stream_order::is_pending(serial part) const {
  const work* found = find(part);
  return found != nullptr && is_pending(found->point.timeline, found->point.tick);
}

bool stream_order::precedes_current(serial part) const {
  const work* found = find(part);
  return found == nullptr || precedes_current(found->point.timeline, found->point.tick);
}

void work_filter::look_up(serial part) {
  const work* found = order_.find(part);
  first_ = found != nullptr ? found->first : 0;
  count_ = found != nullptr ? found->count : order_.first_pending();
  precedes_ = found == nullptr || current_.covers(found->point.timeline, found->point.tick) || !order_.is_pending(part);
}

}  // namespace warpmem::hazards
