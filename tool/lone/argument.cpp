#include "lone/argument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

#include "executor/device.hpp"
#include "support/failure.hpp"

namespace warpmem::lone {
namespace {

using support::failure;
using enum element_type::form;

constexpr std::uint64_t max_buffer_bytes = std::uint64_t{1} << 36;
constexpr const char* buffer_forms = "zeros:COUNT, ramp:COUNT[:STEP], random:COUNT:LOW:HIGH or file:PATH";

// Removes the text up to the first separator from `rest`, and returns it.
std::string_view take(std::string_view& rest, char separator = ':') {
  const std::string_view first = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(first.size() + 1, rest.size()));
  return first;
}

bool is_integer(const element_type& type) { return type.kind == signed_integer || type.kind == unsigned_integer; }

// A long double holds every 64-bit integer exactly.
long double number(std::string_view text, const element_type& type) {
  if (text == "true" || text == "false") return text == "true";
  std::string copy(text);
  if (!is_integer(type) && copy.ends_with('f') && !copy.starts_with("0x")) copy.pop_back();
  char* end = nullptr;
  const long double value = std::strtold(copy.c_str(), &end);
  if (copy.empty() || *end != 0 || !std::isfinite(value)) throw failure(fmt::format("'{}' is not a number", text));
  if (!is_integer(type)) return value;
  const bool is_signed = type.kind == signed_integer;
  const long double limit = std::ldexp(1.0L, static_cast<int>(8 * type.bytes) - is_signed),
                    lowest = is_signed ? -limit : 0;
  if (value != std::trunc(value) || value < lowest || value >= limit) {
    throw failure(fmt::format("'{}' is not a whole number from {:.0f} to {:.0f}", text, lowest, limit - 1));
  }
  return value;
}

// An integer that does not fit wraps around.
void store(std::byte* to, long double value, const element_type& type) {
  std::uint64_t bits = 0;
  if (is_integer(type)) {
    const auto magnitude =
        static_cast<std::uint64_t>(std::abs(value) < 0x1p64L ? std::abs(value) : std::fmod(std::abs(value), 0x1p64L));
    bits = value < 0 ? -magnitude : magnitude;
  } else if (type.bytes == 2) {
    bits = executor::encode_nearest(static_cast<double>(value), type.kind == floating ? executor::f16 : executor::bf16);
  } else {
    bits = type.bytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(static_cast<double>(value));
  }
  std::memcpy(to, &bits, type.bytes);
}

std::uint64_t buffer_from_file(const std::string& path, const element_type& type, const buffer_allocator& allocate) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error), element = type.bytes * type.components;
  if (error) throw failure(fmt::format("cannot read {}: {}", path, error.message()));
  if (size == 0 || size > max_buffer_bytes)
    throw failure(fmt::format("{} has {} bytes, not 1 to {}", path, size, max_buffer_bytes));
  const device_buffer buffer = allocate(size);
  char* bytes = reinterpret_cast<char*>(buffer.zeroed);
  if (!std::ifstream(path, std::ios::binary).read(bytes, static_cast<std::streamsize>(size))) {
    throw failure(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  const std::string_view start(bytes, std::min<std::uint64_t>(size, 4096));
  const auto is_text = [](char each) {
    return (each >= ' ' && each <= '~') || each == '\n' || each == '\r' || each == '\t';
  };
  const bool is_marked_text = start.starts_with("\xEF\xBB\xBF") && std::ranges::all_of(start.substr(3), is_text);
  if (start.starts_with("\x93NUMPY") || (type.bytes > 1 && (is_marked_text || std::ranges::all_of(start, is_text)))) {
    throw failure(
        fmt::format("{} is text or a .npy file, and file: takes raw little-endian values, as NumPy's tofile writes. "
                    "To pass its bytes as they are, write u8:file:PATH",
                    path));
  }
  if (size % element != 0)
    throw failure(fmt::format("{} has {} bytes, which is no multiple of the element's {}", path, size, element));
  return buffer.address;
}

bool is_buffer(std::string_view spec) {
  const std::string_view form = take(spec);
  return form == "zeros" || form == "ramp" || form == "random" || form == "file";
}

std::uint64_t make_buffer(std::string_view spec, const element_type& type, const buffer_allocator& allocate) {
  const std::string_view form = take(spec);
  if (form == "file") return buffer_from_file(std::string(spec), type, allocate);
  const auto fields = spec.empty() ? 0 : std::ranges::count(spec, ':') + 1;
  if (fields != (form == "random" ? 3 : 1) && (form != "ramp" || fields != 2))
    throw failure(fmt::format("a buffer is {}", buffer_forms));
  const long double values = number(take(spec), {unsigned_integer, 8}) * type.components;
  if (values == 0 || values * type.bytes > max_buffer_bytes)
    throw failure(fmt::format("a buffer has 1 to {} bytes", max_buffer_bytes));
  const long double first = spec.empty() ? 1 : number(take(spec), type),
                    last = spec.empty() ? first : number(take(spec), type);
  if (last < first) throw failure("the range's high end is below its low end");

  const auto count = static_cast<std::uint64_t>(values);
  const device_buffer buffer = allocate(count * type.bytes);
  if (form == "zeros") return buffer.address;
  std::mt19937_64 random(buffer.address);  // repeatable, and different for each buffer
  for (std::uint64_t i = 0; i < count; ++i) {
    const long double offset = form == "ramp" ? 0 : random() * 0x1p-64L * (last - first + is_integer(type));
    store(buffer.zeroed + i * type.bytes,
          form == "ramp" ? first * i : first + (is_integer(type) ? std::floor(offset) : offset), type);
  }
  return buffer.address;
}

// Takes a leading "f32:" off the spec.
std::optional<element_type> stated_type(std::string_view& spec) {
  std::string_view rest = spec;
  const std::optional<element_type> type = element_type_named(take(rest));
  if (type) spec = rest;
  return type;
}

void make_record(std::string_view spec, const parameter& target, std::span<std::byte> slot,
                 const buffer_allocator& allocate) {
  if (spec == "zeros") return;
  if (spec.empty()) throw failure("it is empty");
  for (std::size_t offset = 0; !spec.empty();) {
    std::string_view member = take(spec, ',');
    std::optional<element_type> type = stated_type(member);
    if (!type) type = target.element;
    if (!type) throw failure("a struct is `zeros`, or its members with their types, such as f32:ramp:1000,u64:1000");
    const std::size_t size = is_buffer(member) ? sizeof(std::uint64_t) : type->bytes;
    offset = (offset + size - 1) / size * size + size;
    if (offset > slot.size())
      throw failure(fmt::format("the members take more than the struct's {} bytes", slot.size()));
    const parameter field{is_buffer(member) ? parameter::form::pointer : parameter::form::scalar, {}, type, size};
    make_argument(member, field, slot.subspan(offset - size, size), allocate);
  }
}

}  // namespace

void make_argument(std::string_view spec, const parameter& target, std::span<std::byte> slot,
                   const buffer_allocator& allocate) {
  if (target.kind == parameter::form::record) return make_record(spec, target, slot, allocate);
  const std::optional<element_type> stated = stated_type(spec);
  if (target.kind != parameter::form::scalar && is_buffer(spec)) {
    // Nothing gives the size of a struct that a pointer points to, so its buffer is counted in 4-byte words.
    const bool has_fraction = !spec.starts_with("file") && spec.find('.') != std::string_view::npos;
    const element_type type =
        stated.value_or(target.element.value_or(element_type{has_fraction ? floating : signed_integer}));
    return store(slot.data(), make_buffer(spec, type, allocate), {unsigned_integer, 8});
  }
  if (target.kind != parameter::form::scalar && spec == "null") return;
  if (target.kind == parameter::form::pointer)
    throw failure(fmt::format("a pointer takes null or a buffer: {}", buffer_forms));
  const element_type type = stated.value_or(target.element.value_or(element_type{signed_integer, 8}));
  if (type.bytes != slot.size())
    throw failure(fmt::format("the parameter has {} bytes, not {}", slot.size(), type.bytes));
  store(slot.data(), number(spec, type), type);
}

std::string plausible_argument(const parameter& target) {
  if (target.kind == parameter::form::record) return "zeros";
  if (target.kind != parameter::form::scalar) return "zeros:1048576";
  return target.element && is_integer(*target.element) && target.bytes > 1 ? "1024" : "1";
}

}  // namespace warpmem::lone
