"""The base of mechanisms whose distribution depends on the parents through linear predictors."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.optimize

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from ..whitening import Whitened
from .base import Mechanism
from .design import Design, Term, as_terms

# A weak prior on the weights. Without one, a value that never occurs in some group has no fit.
PRIOR_PRECISION = 0.02


class Score(NamedTuple):
    """Log-likelihoods, and their slopes in the predictors and (summed) in the shape."""

    log_likelihood: Array
    by_predictor: Array
    by_shape: Array = np.empty(0)


class Start(NamedTuple):
    """Where the search begins, and roughly how sharply each row's likelihood curves there."""

    intercepts: Array
    shape: Array = np.empty(0)
    curvature: Array | float = 1.0
    shape_curvature: Array | float = 1.0
    rows: int = 0  # how many nodes pooled rows stand for


def learned() -> Any:
    """A field that `fit` sets."""
    return field(default=None, init=False, repr=False)


@dataclass(eq=False)
class Regression(Mechanism):
    """Fits by maximum likelihood. `terms` adds curves and products, such as `("a", "b")`."""

    _: KW_ONLY
    terms: Sequence[Any] = ()
    design: Design = learned()
    weights: Array = learned()  # one column for each predictor
    shape: Array = learned()  # parameters that do not depend on the parents

    @abstractmethod
    def start(self, values: Array) -> Start:
        """Learn what needs no parents, and give first guesses for the rest."""

    @abstractmethod
    def score(self, predictors: Array, shape: Array, values: Array) -> Score: ...

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        self.terms = as_terms(self.terms)
        self.design, whitened = prepared(inputs, self.terms)
        self.weights, self.shape = self.solve(whitened, values, self.start(values))
        return self

    def solve(self, design: Whitened, values: Array, start: Start) -> tuple[Array, Array]:
        rows, count = start.rows or len(values), design.matrix.shape[1] * len(start.intercepts)
        # In these units every direction curves about equally, so the search takes few steps.
        unit = 1 / np.sqrt(rows * np.asarray(start.curvature) + PRIOR_PRECISION * design.reach)
        shape_unit = 1 / np.sqrt(rows * np.asarray(start.shape_curvature))

        def unpack(point: Array) -> tuple[Array, Array]:
            steps = point[:count].reshape(-1, len(start.intercepts)) * unit
            return steps, start.shape + point[count:] * shape_unit

        def loss(point: Array) -> tuple[float, Array]:
            steps, shape = unpack(point)
            score = self.score(design.matrix @ steps + start.intercepts, shape, values)
            pull = PRIOR_PRECISION * design.reach * steps
            slope = (pull - design.matrix.T @ score.by_predictor) * unit
            total = (pull * steps).sum() / 2 - score.log_likelihood.sum()
            return total, np.r_[slope.ravel(), -score.by_shape * shape_unit]

        found = scipy.optimize.minimize(
            loss,
            np.zeros(count + len(start.shape)),
            jac=True,
            method="L-BFGS-B",
            options={"gtol": 1e-3, "ftol": 1e-12, "maxiter": 300},
        )
        steps, shape = unpack(found.x)
        weights = design.back @ steps
        weights[0] += start.intercepts
        return weights, shape

    def predictors(self, inputs: Inputs) -> Array:
        return self.design.apply(inputs, self.weights)

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        return self.score(self.predictors(inputs), self.shape, values).log_likelihood

    def slopes(self, inputs: Inputs, values: Array) -> Array:
        """Which way each row pulls each predictor. A missing term shows as a pattern here."""
        return self.score(self.predictors(inputs), self.shape, values).by_predictor

    def without_parents(self) -> Self:
        return replace(self, parents=(), terms=())

    def describe(self) -> str:
        return " + ".join([self.family(), *("*".join(map(str, term)) for term in self.terms)])

    def family(self) -> str:
        return super().describe()


def prepared(inputs: Inputs, terms: tuple[Term, ...]) -> tuple[Design, Whitened]:
    """Worked out once for all the columns that have these parents."""
    if terms not in inputs.memo:
        design = Design.fit(inputs, terms)
        inputs.memo[terms] = design, Whitened.of(design.matrix(inputs))
    return inputs.memo[terms]
