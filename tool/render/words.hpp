// How the reports put numbers, places and names into words.
#pragma once

#include <map>

#include "rules/findings.hpp"

namespace warpmem::render {

inline constexpr std::size_t columns = 100;

std::string grouped(std::uint64_t number);  // "1,234"
std::string duration(double nanoseconds);   // "12.3 us"
// Printable, and cut to two lines' worth.
std::string excerpt(std::string_view text);
// Relative to the working folder, if it is inside.
std::string place(const profile::location& at);
// For text that starts `indent` columns in.
std::string wrapped(std::string_view text, std::size_t indent);

const char* limit_text(model::limit bound);
// "about 3.2 times as fast on a full GPU"
std::string gain_text(const rules::finding& found);

// For each demangled name, one with no result, parameters or long template arguments. They all differ.
std::map<std::string, std::string> shorten(const std::vector<std::string>& kernels);

}  // namespace warpmem::render
