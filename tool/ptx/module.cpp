#include "ptx/module.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <span>

#include "ptx/parser.hpp"

namespace warpmem::ptx {
namespace {

std::string restore_quotes(std::string_view path) {
  std::string result;
  for (; !path.empty(); path.remove_prefix(path.starts_with(quote_in_path) ? quote_in_path.size() : 1)) {
    result += path.starts_with(quote_in_path) ? '"' : path[0];
  }
  return result;
}

bool has_any(std::string_view path, std::span<const std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

linkage parse_linkage(lexer& in) {
  if (in.accept(".visible")) return linkage::visible;
  return in.accept(".weak") || in.accept(".common") ? linkage::weak : linkage::internal;
}

}  // namespace

module::module(std::string text) :text_(std::move(text)) {
  if (text_.size() > max_text_size) throw syntax_error(1, "the text is larger than 1 GiB");
  lexer in(text_);
  in.expect(".version");
  in.expect_number();
  in.expect(".target");
  target_ = in.expect_name();
  if (target_.starts_with("sm_")) std::from_chars(target_.data() + 3, target_.data() + target_.size(), architecture_);
  if (architecture_ == 0) in.fail("the target " + target_ + " is not an architecture");
  while (in.accept(",")) is_debug_ |= in.expect_name() == "debug";

  while (!in.at(token::form::end)) {
    const bool is_extern = in.accept(".extern");
    const linkage link = parse_linkage(in);
    if (in.at(".entry") || in.at(".func")) {
      const token start = in.peek();
      const function signature = parse_signature(in);
      if (!in.accept(";")) {
        in.skip_braces();
        bodies_[signature.name] = {start.offset, start.line, signature.is_kernel, link, nullptr};
      }
    } else if (space_of_directive(in.peek().text)) {
      variables_.push_back(parse_variable(in));
      variables_.back().link = link;
      variables_.back().is_extern = is_extern;
      while (in.accept(",")) variables_.push_back(parse_next_variable(in, variables_.back()));
      in.expect(";");
    } else if (in.accept(".file")) {
      const auto index = static_cast<std::uint32_t>(in.expect_integer(UINT32_MAX));
      files_[index] = restore_quotes(in.expect_string());
      while (in.accept(",")) in.expect_integer();
    } else if (in.accept(".section")) {
      in.next();
      in.skip_braces();
    } else if (in.accept(".address_size")) {
      in.expect("64");
    } else if (in.at(".pragma") || in.at(".alias")) {
      in.skip_statement();
    } else {
      in.fail_expected("a declaration");
    }
  }
}

std::vector<std::string> module::names(bool kernels) const {
  std::vector<std::string> result;
  for (const auto& [name, each] : bodies_) {
    if (each.is_kernel == kernels) result.push_back(name);
  }
  return result;
}

std::optional<linkage> module::linkage_of(std::string_view name) const {
  const auto found = bodies_.find(name);
  return found != bodies_.end() ? std::optional(found->second.link) : std::nullopt;
}

const function* module::find(std::string_view name) const {
  const auto found = bodies_.find(name);
  if (found == bodies_.end()) return nullptr;
  const body& entry = found->second;
  if (!entry.parsed) {
    lexer in(text_, entry.offset, entry.line);
    function result = parse_signature(in);
    parse_body(in, variables_, result);
    entry.parsed = std::make_shared<const function>(std::move(result));
  }
  return entry.parsed.get();
}

std::vector<source_line> module::inlining_chain(const function& owner, const instruction& at) const {
  std::vector<source_line> chain;
  for (int i = at.location; i != no_location; i = owner.locations[i].inlined_at) {
    const location& each = owner.locations[i];
    const auto file = files_.find(each.file);
    if (file != files_.end()) chain.push_back({file->second, each.line, each.column});
  }
  return chain;
}

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                     std::free);
  std::string result = plain ? plain.get() : name;
  // Numba tags each name with a version, and with a hundred characters that encode its options.
  const std::size_t tags = result.find("[abi:v"), options = result.find("][abi:", tags);
  if (options != std::string::npos && options == result.find(']', tags)) {
    result.erase(tags, result.find(']', options + 1) + 1 - tags);
  }
  return result;
}

std::string escaped_path(std::string_view path) {
  std::string result;
  for (const char& c : path) {
    result += c == '"' ? quote_in_path : c == '\n' ? "\\n" : c == '\\' ? "\\\\" : std::string_view(&c, 1);
  }
  return result;
}

bool is_warpmem_path(std::string_view path) {
  // A project may keep a copy of the headers under any folder.
  constexpr std::string_view markers[] = {"include/warpmem/", "/warpmem/thread/", "/warpmem/warp/",
                                          "/warpmem/block/",  "/warpmem/device/", "/warpmem/detail/"};
  return has_any(path, markers);
}

bool is_library_path(std::string_view path) {
  constexpr std::string_view markers[] = {"-linux/include/", "/cuda/include/",   "/bin/../include/", "/include/cccl/",
                                          "/include/cub/",   "/include/thrust/", "/include/cuda/",   "/include/c++/",
                                          "/usr/include/",   "/lib/gcc/"};
  constexpr std::string_view python_markers[] = {"-packages/triton/", "/python/triton/language/", "-packages/numba/",
                                                 "/numba_cuda/numba/"};
  return has_any(path, markers) || has_any(path, python_markers) || is_warpmem_path(path);
}

const source_line* user_line(const std::vector<source_line>& chain) {
  const source_line* outermost = nullptr;
  for (const source_line& each : chain) {
    if (each.line == 0) continue;
    if (!is_library_path(each.file)) return &each;
    outermost = &each;
  }
  return outermost;
}

}  // namespace warpmem::ptx
