"""From flips in many worlds to a rate, and to the limits within which the true rate lies."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from ..common import Array
from ..scm.doubt import Refit

CONFIDENCE = 0.95  # of each limit by itself


@dataclass(frozen=True)
class Estimate:
    """A flip rate. The sample of people and the SCM's error each widen its limits."""

    value: float  # in the fitted SCM
    people: float  # how many the sample is worth, if they count unequally
    square: float  # the mean square of each one's own rate
    excess: float = 0.0  # how much higher the rate is, on average, in other plausible SCMs
    spread: float = 0.0  # how much higher still it may be in the true one
    unevenness: float = 1.0  # in those SCMs, the mean square of people's rates over their mean
    confidence: float = CONFIDENCE
    guessed: float = 0.0  # the part of the value that rests on groups too small to fit

    @classmethod
    def of_share(cls, share: float, people: int) -> "Estimate":
        return cls(share, people, share)

    @property
    def expected(self) -> float:
        return min(max(self.value + self.excess, 0), 1)

    @property
    def doubt(self) -> float:
        """All that the SCM's error may add."""
        return min(max(self.excess, 0) + self.spread + self.guessed, 1)

    @property
    def sample_high(self) -> float:
        return _limit(self.value, self.square, self.people, self.confidence)

    @property
    def sample_low(self) -> float:
        return _limit(self.value, self.square, self.people, 1 - self.confidence)

    @property
    def sample_limits(self) -> tuple[float, float]:
        return self.sample_low, self.sample_high

    @property
    def high(self) -> float:
        rate = self.expected
        margin = _limit(rate, rate * self.unevenness, self.people, self.confidence) - rate
        return min(max(rate + math.hypot(margin, self.spread), self.sample_high), 1)

    @property
    def low(self) -> float:
        """A model that is fair in truth flips in a fitted SCM, as much as the other way round."""
        return max(self.value - math.hypot(self.value - self.sample_low, self.doubt), 0)

    def doubting(self, doubt: float) -> "Estimate":
        """For a rate that was measured in the fitted SCM alone."""
        return replace(self, spread=doubt)

    def with_more(self, to_fit: float, to_audit: float) -> "Estimate":
        """What to expect from so many times the data."""
        shrink = to_fit**-0.5
        return replace(
            self,
            people=self.people * to_audit,
            excess=self.excess * shrink,
            spread=self.spread * shrink,
        )


class Excess(NamedTuple):
    """For each person, in worlds that differ from the fitted SCM's only by their mechanisms."""

    moved: Array  # in how many of those worlds
    flips: Array  # how many more than in the fitted SCM's


@dataclass(eq=False)
class Flips:
    """For each person, how many worlds moved them, and in how many of those they flipped."""

    moved: Array
    flipped: Array
    guessed: Array | float = 0.0  # of those flips
    weights: Array | float = 1.0  # how many people each stands for
    excesses: dict[tuple[str, int | None], Excess] = field(default_factory=dict)  # by refit
    scale: float = 1.0  # see `Doubt`

    @classmethod
    def among(cls, count: int) -> "Flips":
        return cls(np.zeros(count), np.zeros(count))

    def add(self, moved: Array, flipped: Array, is_guesswork: Array | bool = False) -> None:
        self.moved += moved
        self.guessed = self.guessed + moved * flipped * is_guesswork
        self.flipped += moved * flipped

    def add_excess(self, refit: Refit, moved: Array, extra: Array | float) -> None:
        """`extra` is how much more each person flips than in the same world of the fitted SCM."""
        key, self.scale = (refit.form, refit.resample), refit.scale
        before = self.excesses.get(key, Excess(*np.zeros((2, len(moved)))))
        self.excesses[key] = Excess(before.moved + moved, before.flips + moved * extra)

    @property
    def by_person(self) -> Array:
        return self.flipped / np.maximum(self.moved, 1)

    def estimate(self, among: Array | bool = True, confidence: float = CONFIDENCE) -> Estimate:
        """People are the sample, however many worlds each was seen in."""
        counts = np.broadcast_to(self.weights * np.asarray(among), self.moved.shape)
        weights, rates = counts * self.moved, self.by_person
        if not weights.any():
            return Estimate(0.0, 0.0, 0.0)
        weights = weights / weights.sum()
        found = Estimate(
            float(counts @ self.flipped / (counts @ self.moved)),
            1 / (weights @ weights),
            weights @ rates**2,
            confidence=confidence,
            guessed=float((counts * self.guessed).sum() / (counts @ self.moved)),
        )

        seen = {key: one for key, one in self.excesses.items() if counts @ one.moved}
        rises = {key: counts @ one.flips / (counts @ one.moved) for key, one in seen.items()}
        resamples = [key for key in seen if key[1] is not None]
        if len(resamples) < 2:
            return found
        # The rate is convex in the error, so a line from the fit on all nodes never falls short.
        excesses = np.array(
            [
                self.scale * rises[key] + (1 - self.scale) * rises.get((key[0], None), 0)
                for key in resamples
            ]
        )
        # An error of either sign adds flips, so the excesses are skewed: hence the wider quantile.
        reach = stdtrit(len(resamples) - 1, (1 + confidence) / 2)
        moved, flips = np.sum([seen[key] for key in resamples], axis=0)
        own = np.clip(rates + self.scale * flips / np.maximum(moved, 1), 0, 1)
        return replace(
            found,
            excess=float(excesses.mean()),
            spread=float(reach * excesses.std(ddof=1)),
            unevenness=float(weights @ own**2 / (weights @ own)) if weights @ own else 1.0,
        )


def _limit(mean: float, square: float, count: float, quantile: float) -> float:
    """Of the mean of values between 0 and 1. For zeros and ones, this is Clopper and Pearson's.

    One imagined person at the far end stands for those whom the sample missed. The limit is then
    that of the Beta distribution with the same mean and variance.
    """
    imagined = float(quantile > 0.5)
    middle, square = ((count * moment + imagined) / (count + 1) for moment in (mean, square))
    variance = (square - middle**2) / (count + 2)
    if variance <= 1e-18 or not 0 < middle < 1:
        return float(middle)
    size = middle * (1 - middle) / variance - 1
    return float(betaincinv(middle * size, (1 - middle) * size, quantile))
