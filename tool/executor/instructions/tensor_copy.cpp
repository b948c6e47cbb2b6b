// cp.async.bulk.tensor and its reductions and prefetches. A box moves as one asynchronous copy for each of its rows.
#include <fmt/format.h>

#include "executor/instructions/bulk_conversions.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/mbarriers.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using ptx::state_space;
using std::int64_t, std::uint32_t, std::uint64_t;

constexpr uint32_t box_alignment = 128;  // in shared memory, and also the unit of rows that a swizzle counts

enum class box_action : std::uint8_t { load, store, prefetch };

struct box_instruction {
  box_action what = box_action::load;
  bulk_reduction reduction = bulk_reduction::none;
  std::vector<slot> coordinates;
};

// One thread's copy of a box. arg: the addresses of the map, of the box in shared memory, and of a load's mbarrier.
class box_copy {
 public:
  box_copy(warp& w, const op& o, unsigned lane) : w_(w), o_(o), lane_(lane), how_(details_of<box_instruction>(o)) {
    read_map();
    for (unsigned i = 0; i < map_.rank(); ++i) start_[i] = w.values<std::int32_t>(how_.coordinates[i])[lane];
    check_use();
    if (how_.what == box_action::load) mbarrier_ = locate_mbarrier(w, o, lane, address_in(2));
  }

  void issue() {
    const int64_t width = map_.element_bytes(), row_bytes = (map_.box_last[0] + 1) * width;
    // The bytes of a row that lie inside the tensor.
    const int64_t first = std::clamp<int64_t>(-start_[0] * width, 0, row_bytes);
    const int64_t end = std::clamp<int64_t>((map_.last[0] + int64_t{1} - start_[0]) * width, first, row_bytes);
    const uint32_t pitch = map_.swizzle != 0 ? tensor_map::chunk_bytes << map_.swizzle : row_bytes;
    uint64_t rows = 1;
    for (unsigned i = 1; i < map_.rank(); ++i) rows *= map_.count(i);
    if (rows * row_bytes > w_.runner.launch.machine.settings.gpu->shared_bytes_per_multiprocessor) {
      fail("a tensor map is not valid", "its box is larger than a multiprocessor's shared memory");
    }
    for (uint64_t row = 0; row < rows; ++row) {
      uint64_t address = map_.address + start_[0] * width, rest = row;
      bool is_inside = true;
      for (unsigned i = 1; i < map_.rank(); rest /= map_.count(i++)) {
        const auto position = static_cast<uint64_t>(start_[i]) + rest % map_.count(i) * (map_.skipped[i] + 1);
        is_inside &= position <= map_.last[i];
        address += position * map_.strides[i - 1];
      }
      const byte_range inside{static_cast<uint32_t>(first), static_cast<uint32_t>(is_inside ? end - first : 0)};
      if (how_.what == box_action::prefetch) {
        prefetch_row(address, inside);
      } else {
        move_row(address, address_in(1) + row * pitch, row_bytes, inside);
      }
    }
  }

 private:
  [[nodiscard]] uint64_t address_in(unsigned argument) const { return w_.values<uint64_t>(o_.arg[argument])[lane_]; }
  [[noreturn]] void fail(const std::string& title, const std::string& detail) const {
    raise_fault(w_, o_, lane_, title, detail);
  }

  void read_map() {
    const uint64_t address = address_in(0);
    if (address_map::in_window(address, address_map::local_window) ||
        address_map::in_window(address, address_map::shared_window)) {
      fail("a tensor map is in local or shared memory",
           "it must be in global or constant memory, or be a const __grid_constant__ parameter");
    }
    const access what{access_kind::load, state_space::generic, sizeof map_, tensor_map::alignment, false};
    std::memcpy(&map_, locate_one(w_, o_, lane_, what, address), sizeof map_);
    const char* problem = map_.address == 0 ? "it is empty, or its tensor's address is null" : map_.problem();
    if (problem != nullptr) fail("a tensor map is not valid", problem);
    if (map_.rank() != how_.coordinates.size()) {
      fail("a tensor copy does not fit its tensor map",
           fmt::format("the copy has {} dimensions, and the map {}", how_.coordinates.size(), map_.rank()));
    }
    if (map_.interleave != 0) raise_unsupported(w_, o_, lane_, "unsupported tensor map with an interleaved layout");
  }

  void check_use() const {
    if (start_[0] * map_.element_bytes() % tensor_map::chunk_bytes != 0) {
      fail("misaligned tensor copy in global memory",
           fmt::format("its first coordinate is {}, and must be a multiple of {} for this type", start_[0],
                       tensor_map::chunk_bytes / map_.element_bytes()));
    }
    if (how_.what == box_action::prefetch) return;
    if (address_in(1) % box_alignment != 0) {
      fail("misaligned tensor copy in shared memory",
           fmt::format("address {:#x} is not a multiple of {}", address_in(1), box_alignment));
    }
    if (how_.what == box_action::store && std::ranges::min(start_) < 0) {
      fail("a tensor copy to global memory has a negative coordinate", "only a load may start before the tensor");
    }
    if (how_.reduction != bulk_reduction::none && !can_reduce(how_.reduction, map_.element_type())) {
      fail("a tensor reduction does not fit its tensor map", "a GPU does not have this operation for the map's type");
    }
  }

  void prefetch_row(uint64_t address, byte_range inside) const {
    const allocation* found = w_.runner.launch.machine.memory().find(address + inside.offset);
    if (inside.size == 0 || found == nullptr || !found->contains(address + inside.offset, inside.size)) return;
    w_.runner.launch.observers.hint({w_.event(o_, lane_bits[lane_]), address + inside.offset, inside.size});
  }

  // An H100 stores whole chunks, even past the end of a tensor's row. At an allocation's end that harms nothing.
  [[nodiscard]] uint32_t with_overhang(uint64_t address, uint32_t size) const {
    const uint32_t whole = (size + tensor_map::chunk_bytes - 1) / tensor_map::chunk_bytes * tensor_map::chunk_bytes;
    const allocation* found = whole != size ? w_.runner.launch.machine.memory().find(address) : nullptr;
    if (found == nullptr || !found->contains(address, size)) return size;
    const uint64_t room = (found->address + found->size - address) / map_.element_bytes() * map_.element_bytes();
    return std::min<uint64_t>(whole, room);
  }

  void move_row(uint64_t address, uint64_t shared, uint32_t size, byte_range inside) {
    const bool loads = how_.what == box_action::load;
    if (!loads && inside.size == 0) return;
    if (!loads) inside.size = with_overhang(address, inside.size);
    const access in_global{loads ? access_kind::bulk_read : access_kind::bulk_write, state_space::global, inside.size};
    std::byte* global = inside.size != 0 ? locate_one(w_, o_, lane_, in_global, address + inside.offset) : nullptr;
    const uint32_t span = tensor_map::chunk_bytes << map_.swizzle;
    const uint32_t swizzle = shared / box_alignment * tensor_map::chunk_bytes % span;
    const auto locate_shared = [&](uint32_t offset, uint32_t bytes) {
      const access what{loads ? access_kind::bulk_write : access_kind::bulk_read, state_space::shared, bytes};
      return locate_one(w_, o_, lane_, what, shared + offset);
    };
    // A row that does not fill its swizzle is scattered over it.
    const bool is_scattered = swizzle != 0 && size != span;
    std::byte* row = is_scattered ? nullptr : locate_shared(0, loads || swizzle != 0 ? size : inside.size);
    const bool is_whole =
        swizzle == 0 ? inside.offset == 0 : !is_scattered && (inside.size == size || inside.size == 0);
    const uint32_t step = is_whole ? size : tensor_map::chunk_bytes;
    for (uint32_t i = 0; i < size; i += step) {
      const uint32_t given = i - inside.offset < inside.size ? std::min(step, inside.offset + inside.size - i) : 0;
      const uint32_t moved = loads ? step : given, place = is_whole ? 0 : i ^ swizzle;
      if (moved == 0) continue;
      std::byte* target = is_scattered ? locate_shared(place, moved) : row + place;
      std::byte* source = given != 0 ? global + (i - inside.offset) : nullptr;
      if (!loads) std::swap(target, source);
      async_copies::copy made{target, source, moved, given, o_.site, w_.thread_of(lane_), address + i};
      made.swizzle = is_whole ? swizzle : 0;
      start(made);
    }
  }

  void start(async_copies::copy& made) {
    if (how_.what == box_action::load) {
      convert_on_load(made, map_);
      return w_.parent.copies.issue_on_mbarrier(mbarrier_, made);
    }
    const bool flushes = map_.type == tensor_map::element::f32_ftz || map_.type == tensor_map::element::tf32_ftz;
    reduce_on_store(made, how_.reduction, map_.element_type(), flushes);
    w_.parent.copies.issue(async_copies::family::bulk, made.thread, made);
  }

  warp& w_;
  const op& o_;
  unsigned lane_;
  const box_instruction& how_;
  tensor_map map_;
  std::array<int64_t, tensor_map::max_rank> start_{};
  std::byte* mbarrier_ = nullptr;
};

const op* copy_boxes(warp& w, const op& o, lane_mask lanes) {
  const auto& how = details_of<box_instruction>(o);
  const unsigned first = *lanes_of{lanes};
  // CUTLASS has a whole warp store one box. The first lane's copy stands for all, since they write the same bytes.
  const auto repeats_first = [&](unsigned lane) {
    const auto is_same = [&](slot of, bool is_wide) {
      return read_lane(w, of, lane, is_wide) == read_lane(w, of, first, is_wide);
    };
    return how.what == box_action::store && how.reduction == bulk_reduction::none && is_same(o.arg[0], true) &&
           is_same(o.arg[1], true) && std::ranges::all_of(how.coordinates, [&](slot of) { return is_same(of, false); });
  };
  for (const unsigned lane : lanes_of{lanes}) {
    if (lane == first || !repeats_first(lane)) box_copy(w, o, lane).issue();
  }
  return &o + 1;
}

}  // namespace

void lower_tensor_copy(builder& b) {
  box_instruction how{b.has("prefetch")                  ? box_action::prefetch
                      : b.space() == state_space::shared ? box_action::load
                                                         : box_action::store,
                      reduction_of(b),
                      {}};
  const bool loads = how.what == box_action::load;
  if (loads && how.reduction != bulk_reduction::none) builder::refuse();
  ptx::operand tensor = b.operand(loads ? 1 : 0);
  const std::size_t rank = b.which({"1d", "2d", "3d", "4d", "5d"}) + 1;
  if (tensor.elements.size() != 1 || tensor.elements[0].elements.size() != rank || rank == 0) builder::refuse();
  for (const ptx::operand& each : tensor.elements[0].elements) how.coordinates.push_back(b.in(each, s32));
  tensor.elements.clear();
  const slot map = address_in_register(b, b.address(tensor, state_space::generic));
  const slot box = how.what == box_action::prefetch ? map : address_in_register(b, loads ? 0 : 1, state_space::shared);
  const slot mbarrier = loads ? address_in_register(b, 2, state_space::shared) : map;
  b.emit(copy_boxes, {map, box, mbarrier}, b.keep(how));
}

}  // namespace warpmem::executor
