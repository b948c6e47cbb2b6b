#include <warpmem/device/sequences.cuh>

inline State advance(const step_snippet& step, State state, Value value) { return step(state, value), state; }

#include "steps.cuh"

WARPMEM_PLAN plan_transduce(queue on, any_rows<const Value, Offset> rows, array<Out> out, State init, State identity,
                            scalars named) {
  on.issue(warpmem::transduce, rows.all(), init, step_of(named, identity), out.all());
}
