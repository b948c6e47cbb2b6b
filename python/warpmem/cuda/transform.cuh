#include <warpmem/transform.cuh>

#include "plan.cuh"

WARPMEM_PLAN plan_transform(queue on, array<const Value> records, array<Out> out, scalars named) {
  on.issue(warpmem::transform, records.all(), out.all(), op_snippet{named});
}
