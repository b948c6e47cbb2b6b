// Words that are put together from records that lie apart.
#pragma once

#include <warpmem/detail/memory/access.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Records of `Size` bytes, which move in aligned units of `Unit`. Narrow units are stored four bytes at a time.
template <int Size, int Unit>
struct record_words {
  static constexpr int word = max(Unit, 4);

  // Think of records `record_at(0)`, `record_at(1)` and so on as lying back to back at `to`. This stores the aligned
  // word at byte `at` of that, but only its bytes from `begin` up to `end`.
  template <class RecordAt, class Access = access<>>
  static WARPMEM_DEVICE void store(char* to, int at, int begin, int end, RecordAt record_at, Access memory = {}) {
    const auto unit_at = [&](unsigned byte) { return access<>{}.load<Unit>(record_at(byte / Size) + byte % Size); };
    if constexpr (Unit == word) {
      if (at >= begin && at < end) memory.template store<word>(to + at, unit_at(at));
    } else if (at >= begin && at + word <= end) {
      words<1> all{};
      // A word has at most two records of three bytes or more, which spares divisions.
      const unsigned first = static_cast<unsigned>(at) / Size, within = static_cast<unsigned>(at) % Size;
      const char* const near = record_at(first) + within;
      const char* const far = Size < 3 ? near : record_at(first + (within + word > Size)) + within - Size;
#pragma unroll
      for (int part = 0; part < word; part += Unit) {
        const auto unit =
            Size < 3 ? unit_at(at + part) : access<>{}.load<Unit>((within + part < Size ? near : far) + part);
        all.at[0] |= unit.at[0] << 8 * part;
      }
      memory.template store<word>(to + at, all);
    } else if (at + word > begin) {
#pragma unroll 1
      for (int part = max(at, begin); part < min(at + word, end); part += Unit)
        memory.template store<Unit>(to + part, unit_at(part));
    }
  }
};

// Calls `use(record_words)` with the widest unit for `Size`, if it divides `addresses`, and else with `Align`.
template <int Size, int Align, class Use>
WARPMEM_DEVICE void with_record_words(size_t addresses, Use use) {
  constexpr int widest = widest_word(Size), proven = min(Align, 16);
  if (widest == proven || addresses % widest == 0) return use(record_words<Size, widest>{});
  if constexpr (widest != proven) use(record_words<Size, proven>{});
}

}  // namespace detail
WARPMEM_NAMESPACE_END
