#pragma once

#include "ptx/syntax.hpp"

namespace warpmem::ptx {

// The one name that stands for an integer.
inline constexpr std::string_view warp_size_name = "WARP_SZ";
inline constexpr std::uint64_t warp_size_value = 32;

struct token {
  enum class form : std::uint8_t {
    end,
    word,    // a name, a directive, or an opcode with its modifiers
    number,  // anything that starts with a digit, or with a point and a digit
    string,  // with its quotes
    symbol,  // one punctuation character, or an operator of two
  };
  form kind = form::end;
  std::string_view text;
  std::uint32_t line = 0;
  std::size_t offset = 0;
};

// Reads one token ahead. Every error is a syntax_error at the current token.
class lexer {
 public:
  explicit lexer(std::string_view text, std::size_t offset = 0, std::uint32_t line = 1);

  [[nodiscard]] const token& peek() const { return current_; }
  [[nodiscard]] bool at(std::string_view text) const { return current_.text == text; }
  [[nodiscard]] bool at(token::form kind) const { return current_.kind == kind; }
  [[nodiscard]] bool at_directive() const { return at(token::form::word) && current_.text[0] == '.'; }

  token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect_name();
  std::string expect_string();
  std::uint64_t expect_integer(std::uint64_t limit = UINT64_MAX);
  operand expect_number();

  void skip_statement();  // through the next semicolon
  void skip_braces();     // from an opening brace through its partner, without making tokens

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  void advance();
  bool skip_comment();
  void skip_string();

  std::string_view text_;
  std::size_t position_;
  std::uint32_t line_;
  token current_;
};

}  // namespace warpmem::ptx
