// The columns that the sequence jobs run on.
#pragma once

#include "harness.cuh"
#include "support/shapes.hpp"

namespace bench {

using byte = unsigned char;

// Where the sequence jobs come in the order of suites.
constexpr int sequence_suites = 30;

struct column {
  span<const byte> values;
  span<const unsigned> offsets;
  size_t covered;    // bytes of `values` that lie in rows
  size_t equal = 0;  // the rows' common length, if they are also to be run as `uniform`

  size_t rows() const { return offsets.size() - 1; }
};

// Offsets of rows that hold about `elements`, and never more. They last until the next call.
span<const unsigned> drawn_offsets(const support::shape& shape, size_t elements);

size_t last_of(span<const unsigned> offsets);

// Rows of `shape` over the input buffer, from `first` bytes into it.
column drawn_column(const support::shape& shape, size_t bytes = settings().bytes, size_t first = 0);

// Calls `use(name, lines)` for each text whose name is wanted, repeated to fill an array.
using column_user = std::function<void(const std::string&, const column&)>;
void for_texts(const std::function<bool(const std::string&)>& is_wanted, const column_user& use);

// Lengths up to this are promised to be fast with any step.
constexpr unsigned longest_plain_row = 16384;

constexpr support::length_law between(double least, double most) { return {support::length_law::uniform, least, most}; }

// Shapes that several files use.
namespace shapes {
constexpr support::shape tiny{{between(4, 20)}, longest_plain_row};
constexpr support::shape short_rows{{between(0, 128)}, longest_plain_row};
constexpr support::shape log_normal{{{support::length_law::log_normal, 148, 1}}, longest_plain_row};
constexpr support::shape power_law{{{support::length_law::power_law, 20, 1.2}}, longest_plain_row};
}  // namespace shapes

struct job_names {
  std::string fold, transduce;

  bool either_wanted() const { return wanted(fold) || wanted(transduce); }
};

// "fold/NAME" and "transduce/NAME".
inline job_names named(const std::string& name) { return {"fold/" + name, "transduce/" + name}; }

// "GROUP/fold NAME" and "GROUP/transduce NAME".
inline job_names named(const std::string& group, const std::string& name) {
  return {group + "/fold " + name, group + "/transduce " + name};
}

// fold and transduce with 32-bit FNV-1a's step, which is one multiplication.
void hash_jobs(const job_names& names, const column& rows);

}  // namespace bench
