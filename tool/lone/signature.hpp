// What a kernel's mangled name and its PTX say about how to call it.
#pragma once

#include "ptx/module.hpp"

namespace warpmem::lone {

struct element_type {
  enum class form : std::uint8_t { signed_integer, unsigned_integer, floating, brain_floating };
  form kind = form::signed_integer;
  unsigned bytes = 4;
  unsigned components = 1;  // 3 for float3
  bool operator==(const element_type&) const = default;
};

// From a name such as f32, or a C++ one such as `unsigned int const` or `float4`.
std::optional<element_type> element_type_named(std::string_view name);

struct parameter {
  enum class form : std::uint8_t {
    scalar,
    pointer,
    either,  // 64 bits of an extern "C" kernel
    record,  // a struct passed by value
  };
  form kind = form::scalar;
  std::string declared;                 // "float const*"
  std::optional<element_type> element;  // of the scalar, or of what the pointer points to
  std::uint64_t bytes = 0;
};

std::vector<parameter> parameters_of(const ptx::function& kernel);

// The mangled names that `wanted` fits. It may leave out namespaces, template arguments and parameters.
std::vector<std::string> kernels_named(const std::vector<std::string>& mangled_names, std::string_view wanted);

}  // namespace warpmem::lone
