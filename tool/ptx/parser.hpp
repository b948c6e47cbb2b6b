// The parts of the grammar that both the module's index and a function's body need.
#pragma once

#include <span>

#include "ptx/lexer.hpp"

namespace warpmem::ptx {

// 32 for "f32", 1 for "pred", 0 for a word that is not a type.
std::uint32_t type_bits(std::string_view type);

std::optional<state_space> space_of_directive(std::string_view directive);

// Whether a constant expression comes next, and not a name.
bool at_constant(lexer in);
operand parse_constant(lexer& in);
std::int64_t parse_integer_constant(lexer& in);
// What follows a name in `name + 4` or `name - 4`, or else 0.
std::int64_t parse_offset(lexer& in);

// From the state space through the first name's initial value.
variable parse_variable(lexer& in);
// One more name, after a comma, with the type of an earlier one.
variable parse_next_variable(lexer& in, const variable& earlier);

// From `.entry` or `.func` up to the body's brace or the declaration's semicolon.
function parse_signature(lexer& in);
void parse_body(lexer& in, std::span<const variable> module_variables, function& into);

}  // namespace warpmem::ptx
