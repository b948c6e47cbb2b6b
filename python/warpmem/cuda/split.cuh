#include <warpmem/device/select.cuh>

#include "plan.cuh"

#ifdef WARPMEM_STATES
inline State advance(const step_snippet& step, State state, Value value) { return step(state, value), state; }

#include "steps.cuh"
#endif

WARPMEM_PLAN plan_split(queue on, array<const Value> values, array<int64_t> offsets, array<size_t> count, State init,
                        scalars named) {
#ifdef WARPMEM_STATES
  on.issue(warpmem::split, values.all(), init, step_of(named, init), offsets.all(), count.all());
#else
  on.issue(warpmem::split, values.all(), step_snippet{named}, offsets.all(), count.all());
#endif
}
