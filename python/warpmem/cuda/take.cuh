#include <warpmem/device/expand.cuh>
#include <warpmem/device/move.cuh>

#include "plan.cuh"

WARPMEM_PLAN plan_measure(queue on, any_rows<const Value, Offset> rows, array<const Index> indices,
                          array<int64_t> offsets) {
  on.issue(warpmem::measure, warpmem::pick(rows.all(), indices.all()), offsets.all());
}

WARPMEM_PLAN plan_write(queue on, any_rows<const Value, Offset> rows, array<const Index> indices, array<Value> out,
                        array<const int64_t> offsets) {
  on.issue(warpmem::copy, warpmem::pick(rows.all(), indices.all()), warpmem::ragged(out.all(), offsets.all()));
}
