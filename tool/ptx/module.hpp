// One PTX text. Function bodies are parsed on first use, because a program launches few of the kernels it carries.
#pragma once

#include <memory>

#include "ptx/syntax.hpp"

namespace warpmem::ptx {

inline constexpr std::size_t max_text_size = std::size_t{1} << 30;
inline constexpr std::uint64_t max_variable_size = std::uint64_t{1} << 36;
inline constexpr unsigned max_nesting = 64;
// ptxas cannot read a file's name with a double quote in it, so this noncharacter (U+FDD0) stands for one.
inline constexpr std::string_view quote_in_path = "\xef\xb7\x90";

// Not thread-safe: find() fills a cache. References that it returns live as long as the module.
class module {
 public:
  // Reads the declarations. Throws syntax_error.
  explicit module(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] unsigned architecture() const { return architecture_; }  // 90 for sm_90 and sm_90a
  [[nodiscard]] const std::string& target() const { return target_; }    // "sm_90a"
  [[nodiscard]] bool is_debug() const { return is_debug_; }              // built with -G
  [[nodiscard]] const std::map<std::uint32_t, std::string>& files() const { return files_; }
  [[nodiscard]] const std::vector<variable>& variables() const { return variables_; }

  // The names of the kernels, or of the other functions, that have a body.
  [[nodiscard]] std::vector<std::string> kernel_names() const { return names(true); }
  [[nodiscard]] std::vector<std::string> function_names() const { return names(false); }
  [[nodiscard]] bool defines(std::string_view name) const { return bodies_.contains(name); }
  // Nothing if the module has no body of that name.
  [[nodiscard]] std::optional<linkage> linkage_of(std::string_view name) const;

  // Null if the module has no body of that name. Throws syntax_error.
  [[nodiscard]] const function* find(std::string_view name) const;

  // The instruction's own line first, then each call site that it was inlined into. Empty with no line table.
  [[nodiscard]] std::vector<source_line> inlining_chain(const function& owner, const instruction& at) const;

 private:
  struct body {
    std::size_t offset = 0;  // of `.entry` or `.func`
    std::uint32_t line = 0;
    bool is_kernel = false;
    linkage link = linkage::internal;
    mutable std::shared_ptr<const function> parsed;
  };

  [[nodiscard]] std::vector<std::string> names(bool kernels) const;

  std::string text_;
  std::string target_;
  unsigned architecture_ = 0;
  bool is_debug_ = false;
  std::map<std::uint32_t, std::string> files_;
  std::vector<variable> variables_;
  std::map<std::string, body, std::less<>> bodies_;
};

// The C++ name for a mangled one; any other name comes back unchanged.
std::string demangle(const std::string& name);

// A path as it may stand between the quotes of a .file or a #line directive.
std::string escaped_path(std::string_view path);

bool is_warpmem_path(std::string_view path);

// Whether a path is part of the CUDA toolkit, the host compiler, Triton, Numba or warpmem, and so not the user's code.
bool is_library_path(std::string_view path);

// The innermost line of a chain that is in the user's code, or else the outermost line, or else null.
const source_line* user_line(const std::vector<source_line>& chain);

}  // namespace warpmem::ptx
