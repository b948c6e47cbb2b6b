// gather and scatter. WARPMEM_MOVE is the one.
#include <warpmem/device/move.cuh>

#include "plan.cuh"

template <class T>
auto records_of(any_rows<T, void> rows) {
#ifdef WARPMEM_AS_ROWS
  return rows.all();
#else
  return rows.values.all();
#endif
}

WARPMEM_PLAN plan_move(queue on, any_rows<const Value, void> records, array<const Index> indices,
                       any_rows<Value, void> out) {
  on.issue(warpmem::WARPMEM_MOVE, records_of(records), indices.all(), records_of(out));
}
