"""fold and transduce: one stateful sequence a thread."""

from __future__ import annotations

import math
from typing import Any

from ._call import Call, pack_array
from ._kinds import ARROW
from ._rows import GivenRows, Rows
from ._steps import Step
from ._types import as_dtype


def fold(
    rows: Any,
    init: Any,
    step: str,
    *,
    finish: str | None = None,
    dtype: Any = None,
    states: int | None = None,
    combine: str | None = None,
    identity: Any = None,
    **scalars: Any,
) -> Any:
    """Returns each row's last state. `step` gets `state` and `value`, and returns the next state.

    The state has init's dtype. `finish` gets `state` and `length`, and returns the row's result, of `dtype`.
    With `states` or `combine`, long rows are cut into parts. Snippets can use each further keyword by its name.
    """
    given, walk = GivenRows.of(rows), Step("State {}(State state, Value value)", step, init, scalars)
    walk.allow_cuts(given.element, states, combine, identity)
    result = walk.state if dtype is None else as_dtype(dtype)
    if finish is not None or result != walk.state:
        walk.add("finish", "Out {}(State state, size_t length)", "return state;" if finish is None else finish)
    with Call("fold", *given.arrays, *walk.scalars.tables) as call:
        program, named = walk.load(call, "fold", *given.types, ("Out", result))
        results = call.empty((given.count,), result)
        call.run(program, "fold", given.parameter(call), call.span(results), walk.init, walk.identity, named)
        results.valid = given.valid
        return call.result(results)


def transduce(
    rows: Any,
    init: Any,
    step: str,
    *,
    dtype: Any = None,
    states: int | None = None,
    combine: str | None = None,
    identity: Any = None,
    **scalars: Any,
) -> Any:
    """Returns an output for each value. `step` may change `state`, and returns the output for `value`.

    The outputs have `dtype`, or else the values'. They are indexed like the values, and are 0 outside the rows.
    For Arrow's rows they are rows again. The other arguments are as for `fold`.
    """
    given, walk = GivenRows.of(rows), Step("Out {}(State& state, Value value)", step, init, scalars)
    walk.allow_cuts(given.element, states, combine, identity)
    element = given.element if dtype is None else as_dtype(dtype)
    with Call("transduce", *given.arrays, *walk.scalars.tables) as call:
        program, named = walk.load(call, "transduce", *given.types, ("Out", element))
        out = (call.empty if given.covers_values else call.zeros)(given.outer, element)
        target = pack_array(out.address, math.prod(given.outer))
        call.run(program, "transduce", given.parameter(call), target, walk.init, walk.identity, named)
        if call.lead.kind is not ARROW or given.offsets is None:
            return call.result(out)
        return Rows(call.download(out), given.offsets.host, (0, out.shape[0]), given.valid, given.like).to_arrow()
