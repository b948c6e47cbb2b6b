#include "sass/footprint.hpp"

#include <algorithm>
#include <map>

#include "sass/cursor.hpp"

namespace warpmem::sass {
namespace {

// NVIDIA does not document the sections .nv.info and .nv.info.KERNEL. Each is a list of attributes: a byte for the
// form, a byte for the name, and 16 bits that are either the value or its length.
constexpr std::uint8_t form_with_length = 4;
constexpr std::uint8_t frame_size_attribute = 0x11, registers_attribute = 0x2f, barriers_attribute = 0x4c;

// From sm_90 on, a kernel's shared section starts with the kilobyte that the driver reserves.
constexpr unsigned first_with_reserved_start = 90;
constexpr std::uint32_t reserved_start_bytes = 1024;

// Those of the attributes that concern one function. A long one starts with the index of its function's symbol.
void collect_attributes(const support::elf_file& elf, const std::string& section, std::size_t symbol,
                        std::map<std::uint8_t, std::uint32_t>& values) {
  const support::elf_file::section* found = elf.find(section);
  if (found == nullptr) return;
  for (cursor in{elf.contents(found->index)}; in.at < in.bytes.size();) {
    const auto form = in.read<std::uint8_t>();
    const auto name = in.read<std::uint8_t>();
    const auto field = in.read<std::uint16_t>();
    if (form != form_with_length) {
      values[name] = field;
      continue;
    }
    cursor value{slice(in.bytes, in.at, field)};
    in.at += field;
    if (field == 2 * sizeof(std::uint32_t) && value.read<std::uint32_t>() == symbol)
      values[name] = value.read<std::uint32_t>();
  }
}

}  // namespace

std::optional<footprint> read_footprint(std::string_view cubin, unsigned architecture, const std::string& kernel) {
  const support::elf_file elf(cubin);
  const std::vector<support::elf_file::symbol> symbols = elf.symbols(".symtab");
  const std::size_t symbol = std::ranges::find(symbols, kernel, &support::elf_file::symbol::name) - symbols.begin();
  std::map<std::uint8_t, std::uint32_t> values;
  collect_attributes(elf, ".nv.info", symbol, values);
  if (symbol == symbols.size() || !values.contains(registers_attribute)) return std::nullopt;
  collect_attributes(elf, ".nv.info." + kernel, symbol, values);

  const support::elf_file::section* shared = elf.find(".nv.shared." + kernel);
  auto shared_bytes = static_cast<std::uint32_t>(shared != nullptr ? shared->header.sh_size : 0);
  if (architecture >= first_with_reserved_start) shared_bytes -= std::min(shared_bytes, reserved_start_bytes);
  return footprint{values[registers_attribute], shared_bytes, values[frame_size_attribute], values[barriers_attribute]};
}

}  // namespace warpmem::sass
