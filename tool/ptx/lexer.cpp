#include "ptx/lexer.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace warpmem::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

bool is_long_operator(std::string_view text) {
  return text == "<<" || text == ">>" || text == "<=" || text == ">=" || text == "==" || text == "!=" || text == "&&" ||
         text == "||";
}

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_integer(std::string_view text) {
  if (text.ends_with('U')) text.remove_suffix(1);
  if (text.size() < 2 || text[0] != '0') return parse_whole<std::uint64_t>(text, 10);
  if (text[1] == 'x' || text[1] == 'X') return parse_whole<std::uint64_t>(text.substr(2), 16);
  if (text[1] == 'b' || text[1] == 'B') return parse_whole<std::uint64_t>(text.substr(2), 2);
  return parse_whole<std::uint64_t>(text, 8);
}

}  // namespace

lexer::lexer(std::string_view text, std::size_t offset, std::uint32_t line)
    : text_(text), position_(offset), line_(line) {
  advance();
}

bool lexer::skip_comment() {
  const std::string_view rest = text_.substr(position_);
  if (rest.starts_with("//")) {
    position_ += std::min(rest.find('\n'), rest.size());
    return true;
  }
  if (!rest.starts_with("/*")) return false;
  const std::size_t end = rest.find("*/", 2);
  if (end == std::string_view::npos) throw syntax_error(line_, "a comment is never closed");
  line_ += std::ranges::count(rest.substr(0, end), '\n');
  position_ += end + 2;
  return true;
}

void lexer::skip_string() {
  for (++position_; position_ < text_.size() && text_[position_] != '\n'; ++position_) {
    if (text_[position_] == '"') {
      ++position_;
      return;
    }
    if (text_[position_] == '\\') ++position_;
  }
  throw syntax_error(line_, "a string is never closed");
}

void lexer::advance() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      line_ += c == '\n';
      ++position_;
    } else if (c != '/' || !skip_comment()) {
      break;
    }
  }
  const std::size_t start = position_;
  current_ = {token::form::end, {}, line_, start};
  if (start == text_.size()) return;

  const char first = text_[start];
  if (first == '"') {
    current_.kind = token::form::string;
    skip_string();
  } else if (is_word_character(first)) {
    const bool is_number = is_digit(first) || (first == '.' && start + 1 < text_.size() && is_digit(text_[start + 1]));
    current_.kind = is_number ? token::form::number : token::form::word;
    while (position_ < text_.size()) {
      const char c = text_[position_];
      // The sign in 1.5e-3 belongs to the number, and the colons in .L2::128B to the word.
      if (is_word_character(c) ||
          ((c == '-' || c == '+') && is_number && (text_[position_ - 1] | 0x20) == 'e' &&
           text_.substr(start, position_ - start).find_first_of("xXfFdD") == std::string_view::npos)) {
        ++position_;
      } else if (text_.substr(position_).starts_with("::")) {
        position_ += 2;
      } else {
        break;
      }
    }
  } else if (first > ' ' && first < 0x7f) {
    current_.kind = token::form::symbol;
    position_ += is_long_operator(text_.substr(start, 2)) ? 2 : 1;
  } else {
    throw syntax_error(line_, "unexpected byte " + std::to_string(static_cast<unsigned char>(first)));
  }
  current_.text = text_.substr(start, position_ - start);
}

token lexer::next() {
  const token result = current_;
  advance();
  return result;
}

bool lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected("'" + std::string(text) + "'");
}

std::string_view lexer::expect_name() {
  if (!at(token::form::word) || at_directive()) fail_expected("a name");
  return next().text;
}

std::string lexer::expect_string() {
  if (!at(token::form::string)) fail_expected("a string");
  const std::string_view quoted = next().text;
  std::string result;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      result += quoted[i];
    } else if (const auto code = parse_whole<unsigned char>(quoted.substr(i + 1, 3), 8)) {
      result += static_cast<char>(*code);
      i += 3;
    } else {
      ++i;
      result += quoted[i] == 'n' ? '\n' : quoted[i] == 't' ? '\t' : quoted[i];
    }
  }
  return result;
}

std::uint64_t lexer::expect_integer(std::uint64_t limit) {
  auto value = at(token::form::number) ? parse_integer(current_.text) : std::nullopt;
  if (at(warp_size_name)) value = warp_size_value;
  if (!value) fail_expected("an integer");
  if (*value > limit) fail(std::to_string(*value) + " is past the limit of " + std::to_string(limit));
  advance();
  return *value;
}

operand lexer::expect_number() {
  if (!at(token::form::number)) fail_expected("a number");
  const std::string_view text = current_.text;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  operand result;
  std::optional<std::uint64_t> bits;
  if ((prefix == 'f' && text.size() == 10) || (prefix == 'd' && text.size() == 18)) {
    result.kind = prefix == 'f' ? operand::form::float32 : operand::form::float64;
    bits = parse_whole<std::uint64_t>(text.substr(2), 16);
  } else if (bits = parse_integer(text); bits) {
    result.kind = operand::form::integer;
  } else if (const auto real = parse_whole<double>(text); real && text.find_first_of(".eE") != std::string_view::npos) {
    result.kind = operand::form::float64;
    bits = std::bit_cast<std::uint64_t>(*real);
  }
  if (!bits) fail_expected("a number");
  result.value = static_cast<std::int64_t>(*bits);
  advance();
  return result;
}

void lexer::skip_statement() {
  while (!accept(";")) {
    if (at(token::form::end)) fail_expected("';'");
    advance();
  }
}

void lexer::skip_braces() {
  if (!at("{")) fail_expected("'{'");
  for (std::size_t depth = 1; depth > 0;) {
    if (position_ >= text_.size()) fail("the text ends before this '{' is closed");
    const char c = text_[position_];
    if (c == '"') {
      skip_string();
    } else if (c != '/' || !skip_comment()) {
      depth += (c == '{') - (c == '}');
      line_ += c == '\n';
      ++position_;
    }
  }
  advance();
}

void lexer::fail(const std::string& message) const { throw syntax_error(current_.line, message); }

void lexer::fail_expected(std::string_view what) const {
  std::string found(current_.text.substr(0, 40));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  fail("expected " + std::string(what) + ", found " + (at(token::form::end) ? "the end" : "'" + found + "'"));
}

}  // namespace warpmem::ptx
