#include <warpmem/device/select.cuh>

#include "plan.cuh"

WARPMEM_PLAN plan_filter(queue on, array<const Value> records, array<Value> out, array<size_t> count, scalars named) {
  on.issue(warpmem::filter, records.all(), keep_snippet{named}, out.all(), count.all());
}
