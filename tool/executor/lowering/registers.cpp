#include "executor/lowering/registers.hpp"

#include <charconv>

#include "executor/machine/errors.hpp"

namespace warpmem::executor {
namespace {

constexpr std::uint32_t max_frame_bytes = 1 << 28;

std::uint32_t slot_bytes(std::uint32_t bits) {
  return bits == 1 ? sizeof(lane_mask) : std::max(bits, 32U) / 8 * warp_size;
}

bool writes_first_operand(const ptx::instruction& source) {
  if (source.opcode == "bar" || source.opcode == "barrier") return source.has("red");
  return source.opcode != "call" && source.opcode != "brx" && source.opcode != "nanosleep" &&
         source.opcode != "stackrestore";
}

}  // namespace

void for_each_name(const ptx::instruction& source,
                   const std::function<void(const std::string&, std::size_t, bool)>& visit) {
  const auto walk = [&](const auto& self, const ptx::operand& each, std::size_t position, bool is_written) -> void {
    is_written = is_written && each.kind != ptx::operand::form::address;
    if (!each.name.empty()) visit(each.name, position, is_written);
    for (const ptx::operand& element : each.elements) self(self, element, position, is_written);
  };
  if (source.guard) visit(source.guard->name, 0, false);
  if (source.opcode == "wgmma" && !source.operands.empty())
    walk(walk, source.operands[0], 0, false);  // it adds to them
  for (std::size_t i = 0; i < source.operands.size(); ++i) {
    walk(walk, source.operands[i], i, i == 0 && writes_first_operand(source));
  }
}

void register_file::declare(const std::vector<ptx::register_declaration>& declarations) {
  for (const ptx::register_declaration& each : declarations) (each.count == 0 ? singles_ : ranges_)[each.name] = each;
}

std::uint32_t register_file::declared_bits(const std::string& name) const {
  if (const auto single = singles_.find(name); single != singles_.end()) return single->second.bits;
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto range = ranges_.find(name.substr(0, digits));
  std::uint32_t number = UINT32_MAX;
  std::from_chars(name.data() + digits, name.data() + name.size(), number);
  return range != ranges_.end() && number < range->second.count ? range->second.bits : 0;
}

void register_file::note_uses(const ptx::instruction& source, std::uint32_t block) {
  for_each_name(source, [&](const std::string& name, std::size_t, bool is_written) {
    auto found = used_.find(name);
    if (found == used_.end()) {
      const std::uint32_t bits = declared_bits(name);
      if (bits == 0) return;
      found = used_.emplace(name, usage{{0, bits}, block, &source, &source, !source.guard, false}).first;
    }
    usage& each = found->second;
    if (each.block != block || (each.first == &source && !is_written)) each.is_block_local = false;
    each.is_read |= !is_written;
    each.last = &source;
  });
}

slot register_file::allocate(std::uint32_t bits, bool may_reuse) {
  std::vector<slot>& unused = free_[slot_bytes(bits)];
  if (may_reuse && !unused.empty()) {
    const slot reused = unused.back();
    unused.pop_back();
    return reused;
  }
  if (bytes_ > max_frame_bytes) throw unsupported("a function needs more than 256 MiB of registers for one warp");
  if (bits != 1) return (bytes_ += slot_bytes(bits)) - slot_bytes(bits);
  if (next_predicate_ % sizeof(cache_line) == 0) {
    next_predicate_ = bytes_;
    bytes_ += sizeof(cache_line);
  }
  return (next_predicate_ += sizeof(lane_mask)) - sizeof(lane_mask);
}

std::optional<register_file::placed> register_file::find(const std::string& name) {
  const auto found = used_.find(name);
  if (found == used_.end()) return std::nullopt;
  usage& each = found->second;
  if (each.place.where == 0) each.place.where = allocate(each.place.bits, each.is_block_local);
  return each.place;
}

bool register_file::is_ever_read(const std::string& name) const {
  const auto found = used_.find(name);
  return found != used_.end() && found->second.is_read;
}

slot register_file::temporary(std::uint32_t bits) {
  return temporaries_.emplace_back(placed{allocate(bits, true), bits}).where;
}

void register_file::finish(const ptx::instruction& source) {
  for_each_name(source, [&](const std::string& name, std::size_t, bool) {
    const auto found = used_.find(name);
    if (found == used_.end()) return;
    usage& each = found->second;
    if (!each.is_block_local || each.last != &source || each.place.where == 0) return;
    temporaries_.push_back(each.place);
    each.place.where = 0;
  });
  for (const placed& each : temporaries_) free_[slot_bytes(each.bits)].push_back(each.where);
  temporaries_.clear();
}

}  // namespace warpmem::executor
