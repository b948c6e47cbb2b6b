#include "lone/signature.hpp"

#include <algorithm>
#include <array>

namespace warpmem::lone {
namespace {

using enum element_type::form;

// Where the brackets that end `text` open, or its size if it does not end in `close`.
std::size_t opening_of(std::string_view text, char open, char close) {
  int depth = 0;
  for (std::size_t at = text.ends_with(close) ? text.size() : 0; at-- > 0;) {
    depth += (text[at] == close) - (text[at] == open);
    if (depth == 0) return at;
  }
  return text.size();
}

std::vector<std::string> declared_types(std::string_view signature) {
  std::vector<std::string> types;
  int depth = 0;
  for (const char each : signature.substr(opening_of(signature, '(', ')'))) {
    depth -= std::string_view(")>]}").find(each) != std::string_view::npos;
    if ((depth == 0 && each == '(') || (depth == 1 && each == ',')) {
      types.emplace_back();
    } else if (depth > 0 && (each != ' ' || !types.back().empty())) {
      types.back() += each;
    }
    depth += std::string_view("(<[{").find(each) != std::string_view::npos;
  }
  return types;
}

std::string_view unqualified(std::string_view type) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  return type;
}

std::string without_spaces(std::string_view text) {
  std::string result(text.starts_with("void ") ? text.substr(5) : text);
  std::erase(result, ' ');
  return result;
}

}  // namespace

std::optional<element_type> element_type_named(std::string_view name) {
  struct known {
    element_type::form kind;
    unsigned bytes;
    std::array<std::string_view, 6> names;
  };
  static constexpr known table[] = {
      {signed_integer, 1, {"i8", "char", "signed char"}},
      {unsigned_integer, 1, {"u8", "unsigned char", "uchar", "bool", "void", "std::byte"}},
      {signed_integer, 2, {"i16", "short"}},
      {unsigned_integer, 2, {"u16", "unsigned short", "ushort"}},
      {signed_integer, 4, {"i32", "int"}},
      {unsigned_integer, 4, {"u32", "unsigned int", "uint"}},
      {signed_integer, 8, {"i64", "long", "long long", "longlong"}},
      {unsigned_integer, 8, {"u64", "unsigned long", "unsigned long long", "ulong", "ulonglong"}},
      {floating, 2, {"f16", "__half"}},
      {brain_floating, 2, {"bf16", "__nv_bfloat16"}},
      {floating, 4, {"f32", "float"}},
      {floating, 8, {"f64", "double"}},
  };
  name = unqualified(name);
  if (name.empty()) return std::nullopt;
  const bool may_be_vector = name.size() > 1 && name.back() >= '1' && name.back() <= '4';
  for (const known& each : table) {
    if (std::ranges::count(each.names, name) != 0) return element_type{each.kind, each.bytes};
    if (may_be_vector && std::ranges::count(each.names, name.substr(0, name.size() - 1)) != 0) {
      return element_type{each.kind, each.bytes, static_cast<unsigned>(name.back() - '0')};
    }
  }
  return std::nullopt;
}

std::vector<parameter> parameters_of(const ptx::function& kernel) {
  const std::vector<std::string> types = declared_types(ptx::demangle(kernel.name));
  std::vector<parameter> result;
  for (const ptx::variable& slot : kernel.parameters) {
    parameter next{parameter::form::scalar, {}, {}, slot.size};
    const bool is_declared = types.size() == kernel.parameters.size();
    next.declared = is_declared ? types[result.size()] : std::to_string(slot.size) + " bytes";
    const std::string_view type = unqualified(next.declared);
    if (type.ends_with('*') || type.find("(*)") != std::string_view::npos) {
      next.kind = slot.is_array ? parameter::form::record : parameter::form::pointer;
      next.element = element_type_named(type.substr(0, std::min(type.size() - 1, type.find(" (*)"))));
    } else if (next.element = element_type_named(type);
               slot.is_array && (!next.element || next.element->components > 1)) {
      next.kind = parameter::form::record;
    } else if (!next.element && !is_declared && slot.size == 8 && slot.type != "f64") {
      next.kind = parameter::form::either;
    } else if (!next.element) {  // an enumeration, or a scalar of an extern "C" kernel
      next.element =
          element_type{slot.type.starts_with('f') ? floating : signed_integer, static_cast<unsigned>(slot.size)};
    }
    result.push_back(std::move(next));
  }
  return result;
}

std::vector<std::string> kernels_named(const std::vector<std::string>& mangled_names, std::string_view wanted) {
  const std::string key = without_spaces(wanted);
  std::vector<std::string> exact, scoped;
  for (const std::string& mangled : mangled_names) {
    const std::string whole = without_spaces(ptx::demangle(mangled));
    const std::string name = whole.substr(0, opening_of(whole, '(', ')')),
                      bare = name.substr(0, opening_of(name, '<', '>'));
    const std::array forms = {mangled, whole, name, bare};
    if (std::ranges::count(forms, key) != 0) exact.push_back(mangled);
    if (std::ranges::any_of(forms, [&](const std::string& each) { return each.ends_with("::" + key); }))
      scoped.push_back(mangled);
  }
  return exact.empty() ? scoped : exact;
}

}  // namespace warpmem::lone
