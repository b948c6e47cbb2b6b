#include "executor/machine/data_type.hpp"

#include "ptx/parser.hpp"

namespace warpmem::executor {

std::optional<data_type> parse_type(std::string_view name) {
  using enum data_type::family;
  const std::uint32_t width = ptx::type_bits(name);
  if (width == 0) return std::nullopt;
  constexpr std::pair<std::string_view, data_type::family> prefixes[] = {
      {"pred", predicate}, {"bf", bfloat}, {"b", bits},    {"u", unsigned_integer}, {"s", signed_integer},
      {"f", ieee},         {"tf", tf32},   {"e4m3", e4m3}, {"e5m2", e5m2}};
  for (const auto& [prefix, kind] : prefixes) {
    if (!name.starts_with(prefix)) continue;
    return data_type{kind, static_cast<std::uint8_t>(width), static_cast<std::uint8_t>(name.ends_with("x2") ? 2 : 1)};
  }
  return std::nullopt;
}

}  // namespace warpmem::executor
