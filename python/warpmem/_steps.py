"""The step of a call that walks along rows, with its state and the options that let long rows be cut."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ._call import COUNT, Call
from ._program import Program, Recipe, Scalars, Snippet, constant, padded, snippet
from ._types import Dtype, name_of

MAX_STATES, BYTE_VALUES = 16, 256
MAX_REMEMBERED_TRIALS = 1024


class Step:
    def __init__(self, signature: str, text: str, init: Any, scalars: dict[str, Any]) -> None:
        self.state, init_bytes = constant(init, "init")
        self.init = self.identity = padded(init_bytes)
        self.scalars = Scalars(scalars)
        self.snippets: tuple[Snippet, ...] = (snippet("step", signature, text),)
        self.macros: tuple[tuple[str, object], ...] = ()
        self.states, self.guesses_identity = 0, False

    def add(self, name: str, signature: str, text: str) -> None:
        self.snippets += (snippet(name, signature, text),)
        self.macros += ((name.upper(), 1),)

    def allow_cuts(self, element: Dtype, states: int | None, combine: str | None = None, identity: Any = None) -> None:
        if identity is not None and combine is None:
            raise TypeError("identity goes with combine")
        if combine is not None:
            if states is not None:
                raise TypeError("give states or combine, and not both")
            # A combine that does without the length is joined in a quicker way.
            length = ", size_t right_length" if "right_length" in str(combine) else ""
            self.add("combine", f"State {{}}(State left, State right{length})", combine)
            self.guesses_identity = identity is None
            self.identity = self.init if identity is None else padded(constant(identity, "identity", self.state)[1])
        elif states is not None:
            self.states = operator.index(states)
            if not 1 <= self.states <= MAX_STATES:
                raise ValueError(f"states is {states}, and must be 1 to {MAX_STATES}")
            if element.itemsize != 1:
                raise TypeError(f"states needs elements of one byte, and these have the dtype {name_of(element)}")
            if self.state.kind not in "iub":
                raise TypeError(f"states needs an integer state, and init has the dtype {name_of(self.state)}")
            self.macros += (("STATES", self.states),)

    def load(self, call: Call, plans: str, *types: tuple[str, Dtype | None]) -> tuple[Program, bytes]:
        """The program, and the scalars as its plans take them."""
        recipe = Recipe(plans, (*types, ("State", self.state)), self.snippets, self.scalars.types, self.macros)
        program, named = call.program(recipe), self.scalars.packed(call.address_of)
        if (self.states or self.guesses_identity) and self.init + named not in program.passed_trials:
            (self.try_states if self.states else self.try_identity)(call, program, named)
            if len(program.passed_trials) == MAX_REMEMBERED_TRIALS:
                program.passed_trials.clear()
            # A table's contents may change at one address.
            if not self.scalars.tables:
                program.passed_trials.add(self.init + named)
        return program, named

    def start(self) -> Any:
        return np.frombuffer(self.init, self.state, 1)[0]

    def try_states(self, call: Call, program: Program, named: bytes) -> None:
        """No bytes may lead from init to a state that is out of range, since the kernel would assert there."""
        reached = [int(self.start())]
        if not 0 <= reached[0] < self.states:
            raise ValueError(f"init is {reached[0]}, which is not one of states={self.states}")
        table = call.empty((self.states, BYTE_VALUES), COUNT)
        call.run(program, "trial", call.span(table), self.init, named)
        following = call.download(table).tolist()
        for state in reached:
            for byte, after in enumerate(following[state]):
                if not 0 <= after < self.states:
                    raise ValueError(
                        f"the step goes from state {state} to {after} on the byte {byte}, "
                        f"which is not one of states={self.states}"
                    )
                if after not in reached:
                    reached.append(after)

    def try_identity(self, call: Call, program: Program, named: bytes) -> None:
        """Each part starts from the identity, so an init that is none would count several times."""
        twice = call.empty((self.state.itemsize,), np.dtype(np.uint8))
        call.run(program, "trial", call.span(twice), self.init, named)
        found = np.frombuffer(call.download(twice), self.state, 1)[0]
        if not np.array_equal(found, self.start()):
            raise ValueError(f"init is {self.start()}, but combine makes {found} of two of it. Give identity= as well")
