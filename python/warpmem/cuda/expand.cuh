#include <warpmem/device/expand.cuh>

inline State advance(const step_snippet& step, State state, Value value) {
  return step(state, value, [](const Out&) {}), state;
}

#include "steps.cuh"

#ifdef WARPMEM_FINISH
#define WARPMEM_STEPS \
  step_of(named, init), finish_snippet { named }
#else
#define WARPMEM_STEPS step_of(named, init)
#endif

WARPMEM_PLAN plan_measure(queue on, any_rows<const Value, Offset> rows, array<int64_t> offsets, State init,
                          scalars named) {
  on.issue(warpmem::measure, rows.all(), init, WARPMEM_STEPS, offsets.all());
}

WARPMEM_PLAN plan_write(queue on, any_rows<const Value, Offset> rows, array<Out> out, array<const int64_t> offsets,
                        State init, scalars named) {
  on.issue(warpmem::expand, rows.all(), init, WARPMEM_STEPS, warpmem::ragged(out.all(), offsets.all()));
}
