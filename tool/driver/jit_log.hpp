// The buffers in which a program asks for the messages of loading or linking.
#pragma once

#include "driver/api.hpp"

namespace warpmem::driver {

class jit_log {
 public:
  jit_log(unsigned count, const CUjit_option* options, void* const* values) {
    const auto value_of = [&](CUjit_option name) -> void* {
      for (unsigned i = 0; options != nullptr && values != nullptr && i < count; ++i) {
        if (options[i] == name) return values[i];
      }
      return nullptr;
    };
    const auto buffer = [&](CUjit_option start, CUjit_option size) {
      auto* text = static_cast<char*>(value_of(start));
      return std::span(text,
                       text != nullptr ? static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(value_of(size))) : 0);
    };
    errors_ = buffer(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    write(errors_, "");
    write(buffer(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES), "");
  }

  template <class Body>
  [[nodiscard]] cudaError_t record(const Body& body) const {
    try {
      return body();
    } catch (const core::call_error& error) {
      write(errors_, error.reason);
      return error.status;
    }
  }

 private:
  static void write(std::span<char> buffer, std::string_view text) {
    if (!buffer.empty()) buffer[text.copy(buffer.data(), buffer.size() - 1)] = '\0';
  }

  std::span<char> errors_;
};

}  // namespace warpmem::driver
