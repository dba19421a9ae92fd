"""What each node's features say about its hidden cause. Labels are never read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..common import Array
from .mechanisms import Mechanism
from .observed import Observed
from .variables import Latent

_POINTS = 33


class Posterior(NamedTuple):
    """A distribution for each node, on a grid of its own."""

    points: Array
    chances: Array

    @classmethod
    def of(
        cls, hidden: Latent, children: Mapping[str, Mechanism], observed: Observed
    ) -> "Posterior":
        def on_grid(center: Array, reach: Array) -> Posterior:
            points = center[:, None] + reach[:, None] * np.linspace(-1, 1, _POINTS)
            logs = -points * points / 2
            for name, mechanism in children.items():
                visible = tuple(parent for parent in mechanism.parents if parent != hidden)
                known = ~np.isnan(observed[name])
                seen, values = observed.inputs(visible).take(known), observed[name][known]
                for index, point in enumerate(points[known].T):
                    inputs = replace(seen, values={**seen.values, hidden: point})
                    logs[known, index] += mechanism.log_likelihood(inputs, values)
            return cls(points, softmax(logs, axis=1))

        # A second grid around the first one's mass resolves posteriors that are narrow.
        first = on_grid(np.zeros(len(observed.graph)), np.full(len(observed.graph), 5.0))
        return on_grid(first.mean, 4 * first.spread + 10 / _POINTS)

    @property
    def mean(self) -> Array:
        return (self.points * self.chances).sum(axis=1)

    @property
    def spread(self) -> Array:
        return np.sqrt(((self.points - self.mean[:, None]) ** 2 * self.chances).sum(axis=1))

    def draw(self, uniform: Array) -> Array:
        return self.points[np.arange(len(uniform)), draw_from_grid(self.chances, uniform)]


def draw_from_grid(chances: Array, uniform: Array) -> Array:
    """For each row of probabilities, the position at which their sum passes `uniform`."""
    return (chances.cumsum(axis=1)[:, :-1] < uniform[:, None]).sum(axis=1)
