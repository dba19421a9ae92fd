"""Binary columns that some values of their parents decide outright, as among dummies."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Self

import numpy as np

from ...common import Array
from ...graph import Column
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..variables import Variable
from .logistic import Logistic

#: With this many exceptions expected by chance and none seen, there is a rule.
ENOUGH_EXCEPTIONS = 5


@saveable
@dataclass(eq=False)
class Ruled(Logistic):
    """A logistic fit only comes close to "never", and would now and then break the rule."""

    _: KW_ONLY
    rules: list[tuple[Variable, int, int]] = field(default_factory=list)  # parent, code, outcome
    otherwise: int | None = None  # the outcome of all other nodes, if it never varies

    @classmethod
    def found_in(cls, inputs: Inputs, values: Array) -> "Ruled | None":
        ones, rules, rivals = values.sum(), [], []
        for parent in inputs.parents:
            column = inputs.column(parent)
            for code in (0, 1) if column is not None and column.kind == "binary" else ():
                rows = inputs.values[parent] == code
                size, hits = np.count_nonzero(rows), values @ rows
                for outcome, others in ((0, ones), (1, len(values) - ones)):
                    if size and hits == outcome * size:
                        if size * others / len(values) >= ENOUGH_EXCEPTIONS:
                            rules.append((parent, code, outcome))
                        elif (code, outcome) == (1, 0):
                            rivals.append((parent, code, outcome))
        # A rare dummy proves little by itself, but much as one of a set that never overlap.
        dummies = [inputs.values[rule[0]] == 1 for rule in rules + rivals if rule[1:] == (1, 0)]
        if len(dummies) > 1 and np.sum(dummies, axis=0).max() == 1:
            rules += rivals
        return cls(rules=rules) if rules else None

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        self.otherwise = None
        free = np.isnan(self._decided(inputs))
        rest = values[free]
        if len(rest) >= ENOUGH_EXCEPTIONS and rest.min() == rest.max():
            self.otherwise = int(rest[0])
        return (
            super().fit(inputs.take(free), rest, column)
            if free.any()
            else super().fit(inputs, values, column)
        )

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        is_free = np.isnan(self._decided(inputs))
        return np.where(is_free, super().abduct(inputs, values, noise), noise.uniform())

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        decided = self._decided(inputs)
        return np.where(np.isnan(decided), super().predict(inputs, exogenous), decided)

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        decided = self._decided(inputs)
        ruled = np.where(decided == values, 0, -30)
        return np.where(np.isnan(decided), super().log_likelihood(inputs, values), ruled)

    def without_parents(self) -> Logistic:  # type: ignore[override]
        return Logistic()

    def family(self) -> str:
        parents = dict.fromkeys(str(parent) for parent, _, _ in self.rules)
        return f"logistic, unless decided by {', '.join(parents)}"

    def _decided(self, inputs: Inputs) -> Array:
        decided = np.full(inputs.size, np.nan if self.otherwise is None else float(self.otherwise))
        # Where rules conflict, a 0 wins, so that two dummies are never both set.
        for parent, code, outcome in sorted(self.rules, key=lambda rule: -rule[2]):
            decided[inputs.values[parent] == code] = outcome
        return decided
