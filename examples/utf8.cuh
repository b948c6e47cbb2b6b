// A machine that tells whether bytes are valid UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>

using std::uint32_t;

// What the next byte must be. After four of the leading bytes its range is narrower, which rules out overlong forms,
// surrogates, and code points past U+10FFFF.
enum utf8_state : uint32_t { complete, needs_1, needs_2, needs_3, after_e0, after_ed, after_f0, after_f4, invalid };

struct utf8_step {
  __host__ __device__ uint32_t operator()(uint32_t state, unsigned char byte) const {
    const auto within = [byte](int least, int most, utf8_state next) {
      return least <= byte && byte <= most ? next : invalid;
    };
    if (state == needs_1) return within(0x80, 0xbf, complete);
    if (state == needs_2) return within(0x80, 0xbf, needs_1);
    if (state == needs_3) return within(0x80, 0xbf, needs_2);
    if (state == after_e0) return within(0xa0, 0xbf, needs_1);
    if (state == after_ed) return within(0x80, 0x9f, needs_1);
    if (state == after_f0) return within(0x90, 0xbf, needs_2);
    if (state == after_f4) return within(0x80, 0x8f, needs_2);
    if (state == invalid) return invalid;
    if (byte < 0x80) return complete;
    if (byte < 0xe0) return within(0xc2, 0xdf, needs_1);
    if (byte < 0xf0) return byte == 0xe0 ? after_e0 : byte == 0xed ? after_ed : needs_2;
    return byte == 0xf0 ? after_f0 : byte == 0xf4 ? after_f4 : within(0xf1, 0xf3, needs_3);
  }
};

inline __host__ __device__ uint32_t last_utf8_state(const unsigned char* text, size_t length) {
  uint32_t state = complete;
  for (size_t i = 0; i < length; ++i) state = utf8_step{}(state, text[i]);
  return state;
}
