// What the tests of fold and transduce share.
#pragma once

#include <warpmem/device/sequences.cuh>

#include "support.cuh"

namespace test {
using warpmem::fold;
using warpmem::per_row;
using warpmem::pieces;
using warpmem::ragged;
using warpmem::transduce;
using sequences = on_device;
using octet = record<1>;
constexpr unsigned seed = 2166136261u;

// Offsets for each kind of column, about `total` elements in all: short rows that make tiles, long ones that make
// rounds, and mixtures that move between the two, all with empty rows among them.
template <class Offset>
std::vector<std::vector<Offset>> columns(size_t total) {
  std::mt19937 random(6);
  std::vector<std::vector<Offset>> all{
      {5}, {0, 0}, {3, 4}, std::vector<Offset>(5000, 9), {1, static_cast<Offset>(total / 3)}};
  for (int kind = 0; kind < 11; ++kind) {
    // The last kind leaves out most of the values, so that its rows are far shorter than the host expects.
    std::vector<Offset> offsets{static_cast<Offset>(random() % 40 + (kind == 10 ? total / 16 * 15 : 0))};
    while (static_cast<size_t>(offsets.back()) < (kind == 0 ? total / 4 : total)) {
      const size_t draw = random(), phase = offsets.size() / 150 % 2;
      const size_t lengths[] = {draw % 21,
                                draw % 257,
                                draw % 1200,
                                draw % 5000,
                                128,
                                draw % 97 == 0 ? 9000 : draw % 40,
                                draw % (phase == 0 ? 30 : 700),
                                draw % 600,
                                draw % (offsets.size() / 100 % 8 == 3 ? 1000 : 400),
                                1500,
                                draw % 90};
      offsets.push_back(offsets.back() + (kind != 4 && kind != 9 && random() % 7 == 0 ? 0 : lengths[kind]));
    }
    all.push_back(offsets);
  }
  return all;
}

}  // namespace test
