"""Columns with many zeros: first whether, then how much."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Self

import numpy as np

from ...common import Array
from ...graph import Column
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from .base import Mechanism
from .categorical import Categorical
from .linear import Linear
from .ranked import Ranked
from .regression import Regression


@saveable
@dataclass(eq=False)
class TwoPart(Mechanism):
    """`gate` decides whether a value is one of `piles`; if not, `amount` gives it.

    The parts have separate noise, and the parents of the whole.
    """

    kinds = ("continuous", "count")

    _: KW_ONLY
    piles: Sequence[float] = (0.0,)
    gate: Regression = field(default_factory=Categorical)
    amount: Linear | Ranked = field(default_factory=lambda: Linear(scale="log"))

    def pile_of(self, values: Array) -> Array:
        """0 for an amount, or else the pile's number, from 1."""
        return (values[:, None] == np.array(self.piles)) @ np.arange(1.0, len(self.piles) + 1)

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        pile = self.pile_of(values)
        if pile.all():
            raise ValueError(f"it has no values but {self.piles}")
        self.gate.fit(inputs, pile, column)
        self.amount.fit(inputs.take(pile == 0), values[pile == 0], column)
        return self

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        pile = self.pile_of(values)
        # A node on a pile has shown nothing of the amount that it would have.
        known = self.amount.abduct(inputs, self._amounts(values, pile), noise)
        amount = np.where(pile == 0, known, self.amount.draw(noise.stream("amount")))
        return np.column_stack([amount, self.gate.abduct(inputs, pile, noise.stream("gate"))])

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        pile = self.gate.predict(
            inputs, exogenous[:, 1] if exogenous.shape[1] == 2 else exogenous[:, 1:]
        )
        amount = self.amount.predict(inputs, exogenous[:, 0])
        return np.where(pile == 0, amount, np.r_[np.nan, self.piles][pile.astype(np.intp)])

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        result = super().counterfactual(before, after, values, noise)
        support = self.amount.support
        lower = max((pile for pile in self.piles if pile < support.smallest), default=-np.inf)
        upper = min((pile for pile in self.piles if pile > support.largest), default=np.inf)
        amounts = np.clip(
            support.confine(result, self._amounts(values, self.pile_of(values)), noise),
            lower,
            upper,
        )
        return np.where(self.pile_of(result) == 0, amounts, result)

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        pile = self.pile_of(values)
        of_amount = self.amount.log_likelihood(inputs, self._amounts(values, pile))
        return self.gate.log_likelihood(inputs, pile) + np.where(pile == 0, of_amount, 0)

    def without_parents(self) -> "TwoPart":
        gate, amount = self.gate.without_parents(), self.amount.without_parents()
        return TwoPart(piles=self.piles, gate=gate, amount=amount)

    def describe(self) -> str:
        piles = ", ".join(f"{pile:g}" for pile in self.piles)
        return f"{piles} by {self.gate.describe()}, else {self.amount.describe()}"

    def _amounts(self, values: Array, pile: Array) -> Array:
        return np.where(pile == 0, values, self.amount.support.smallest)
