// The syntax tree of PTX. It records what the text says and gives no instruction a meaning.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warpmem::ptx {

enum class state_space : std::uint8_t { generic, global, shared, local, constant, parameter };

// Damaged PTX, or PTX past a limit. what() starts with "PTX line N: ".
class syntax_error : public std::runtime_error {
 public:
  syntax_error(std::uint32_t line, const std::string& message)
      : std::runtime_error("PTX line " + std::to_string(line) + ": " + message) {}
};

inline constexpr int no_location = -1;

// One `.loc` directive.
struct location {
  std::uint32_t file = 0;  // a key of module::files()
  std::uint32_t line = 0;  // 0 for code that belongs to no line
  std::uint32_t column = 0;
  int inlined_at = no_location;  // the call site: an earlier index in function::locations
};

// A location with its file's name.
struct source_line {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

struct operand {
  enum class form : std::uint8_t {
    name,     // a register, variable, label or `_`, plus `value` bytes
    integer,  // `value`
    float32,  // `value` holds the bits
    float64,  // `value` holds the bits
    address,  // [name + value], where the name may be empty; a texture's coordinates are in `elements`
    vector,   // {elements}
    list,     // (elements)
    pair,     // elements[0]|elements[1]
  };
  form kind = form::name;
  bool negated = false;  // !name
  std::string name;
  std::int64_t value = 0;
  std::vector<operand> elements;

  [[nodiscard]] double as_double() const;  // of a number
};

// Names declared inside nested braces get the suffix "@N", so a name means one thing in a whole function.
struct instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // {"global", "L2::128B", "v4", "f32"}
  std::optional<operand> guard;        // @p or @!p
  std::vector<operand> operands;
  std::uint32_t ptx_line = 0;  // of the opcode in the module's text, from 1
  int location = no_location;  // an index in function::locations

  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] std::string mnemonic() const;  // "ld.global.v4.f32"
  [[nodiscard]] std::string text() const;      // the whole instruction, with no semicolon
};

// An address inside a variable's initial value.
struct relocation {
  std::uint64_t offset = 0;  // where in the variable
  std::uint32_t size = 8;    // how many bytes of the address go there
  std::uint32_t shift = 0;   // how many low bits are dropped first
  std::string symbol;
  std::int64_t addend = 0;
};

// Which units see a definition. Of several with one name, the one that is latest in this list is linked.
enum class linkage : std::uint8_t { internal, weak, visible };

struct variable {
  std::string name;
  state_space space = state_space::global;
  std::string type;  // of one element: "u64", "f32", "b8"
  std::uint32_t element_size = 0;
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  bool is_array = false;
  linkage link = linkage::internal;
  bool is_extern = false;
  bool is_managed = false;
  std::uint32_t scope = 0;            // which nested braces declare it; 0 for none
  std::vector<std::uint8_t> initial;  // the bytes past its end are zero
  std::vector<relocation> relocations;
};

// `.reg .b32 %r<5>` has count 5 and declares %r0 to %r4. A single register has count 0.
struct register_declaration {
  std::string name;
  std::uint32_t bits = 0;  // 1 for a predicate
  std::uint32_t count = 0;
};

struct function {
  std::string name;
  bool is_kernel = false;
  std::vector<variable> results;
  std::vector<variable> parameters;
  std::vector<std::uint32_t> max_threads;       // .maxntid, or empty
  std::vector<std::uint32_t> required_threads;  // .reqntid, or empty
  bool uses_clusters = false;

  std::vector<register_declaration> registers;
  std::vector<variable> variables;
  std::vector<instruction> instructions;
  std::map<std::string, std::uint32_t, std::less<>> labels;  // to the index of the next instruction
  std::map<std::string, std::vector<std::string>, std::less<>> branch_targets;
  std::vector<location> locations;
};

}  // namespace warpmem::ptx
