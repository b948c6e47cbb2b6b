#include <warpmem/device/sequences.cuh>

inline State advance(const step_snippet& step, State state, Value value) { return step(state, value); }

#include "steps.cuh"

WARPMEM_PLAN plan_fold(queue on, any_rows<const Value, Offset> rows, array<Out> results, State init, State identity,
                       scalars named) {
#ifdef WARPMEM_FINISH
  on.issue(warpmem::fold, rows.all(), init, step_of(named, identity), finish_snippet{named}, results.all());
#else
  on.issue(warpmem::fold, rows.all(), init, step_of(named, identity), results.all());
#endif
}
