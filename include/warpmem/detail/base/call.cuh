// The whole-array calls that share kernels, so that an assertion can name the one that was made.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

enum class call { fold, transduce, measure, expand, split, copy, pad };

template <call Call>
WARPMEM_DEVICE const char* name_of() {
  if constexpr (Call == call::fold) return "warpmem::fold";
  if constexpr (Call == call::transduce) return "warpmem::transduce";
  if constexpr (Call == call::measure) return "warpmem::measure";
  if constexpr (Call == call::expand) return "warpmem::expand";
  if constexpr (Call == call::split) return "warpmem::split";
  if constexpr (Call == call::copy) return "warpmem::copy";
  if constexpr (Call == call::pad) return "warpmem::pad";
}

// What may be wrong with a row. A thread gathers the faults of several rows and then checks once, because a check
// between two loads would keep them from being in flight together.
class row_faults {
 public:
  enum kind { offsets, slice, index, length, total, kinds };

  WARPMEM_DEVICE void unless(bool holds, kind fault) { found_[fault] |= !holds; }

  template <call Call>
  WARPMEM_DEVICE void require_none() const {
    WARPMEM_REQUIRE(!(found_[offsets] | found_[slice] | found_[index] | found_[length] | found_[total]),
                    name_of<Call>(), message());
  }

 private:
  // A bad index leads to some other row, so it comes first.
  WARPMEM_DEVICE const char* message() const {
    if (found_[index]) return "an index is outside the rows";
    if (found_[offsets]) return "the offsets decrease or pass the end of the values";
    if (found_[slice]) return "a slice ends before it begins, or outside its span";
    if (found_[length]) return "an output row has the wrong length";
    return "the total is too large for the offsets' type";
  }

  bool found_[kinds] = {};
};

template <call Call>
WARPMEM_DEVICE void require_row(bool holds, row_faults::kind fault) {
  row_faults faults;
  faults.unless(holds, fault);
  faults.require_none<Call>();
}

}  // namespace detail
WARPMEM_NAMESPACE_END
