"""The search for one person's cheapest plan.

It knows the model only by each plan's lead: how far past the threshold it gets. It is a
generator that yields plans and is sent their leads, so that many people's are judged together.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...common import Array
from .knapsack import best_by_budget
from .space import Space

_ROUNDS = 4
_BUDGETS = 64
_AROUND_THE_CROSSING = np.array([-2, -1, 0, 1, 3, 8, 20, _BUDGETS])
_SHORTER = np.array([0.3, 0.6, 0.85])
_WORTHWHILE = 0.995  # of the best cost
_NOISE = 1e-4  # in leads
_FIRST_CHUNK = 256


class Effort(NamedTuple):
    probes: int  # values tried on each side of a column's own
    exhaustive: int  # with up to this many plans left, all are tried
    small: int  # or with this many, if they are all that there are
    scattered: int  # with more, this many are
    is_thorough: bool  # whether to keep looking widely once there is a plan


class Request(NamedTuple):
    slots: Array
    every_draw: bool


class Outcome(NamedTuple):
    """The best plan or, if none was found, the nearest miss."""

    slots: Array
    cost: float
    found: bool
    exhaustive: bool  # whether every cheaper plan was tried


type Asking[Result] = Generator[Request, Array, Result]


def cheapest(space: Space, effort: Effort, is_noisy: bool) -> Asking[Outcome]:
    """A plan must work in the first draw, so most searches never need the others."""
    first_leads: dict[bytes, float] = {}
    search = _Search(space, effort, first_leads, every_draw=False)
    outcome = yield from search.run()
    if is_noisy and outcome.found:
        best, search = search.best, _Search(space, effort, first_leads, every_draw=True)
        yield from search.attempt(best[None])
        if not search.found:
            outcome = yield from search.run()
    return outcome


class _Search:
    def __init__(
        self, space: Space, effort: Effort, first_leads: dict[bytes, float], every_draw: bool
    ) -> None:
        self.space, self.effort, self.every_draw = space, effort, every_draw
        self.leads = {False: first_leads, True: dict[bytes, float]()}
        self.best, self.cost, self.lead = space.stay, 0.0, -math.inf

    @property
    def found(self) -> bool:
        return self.lead > 0

    @property
    def bound(self) -> float:
        """What a plan must cost less than, to be of interest."""
        return self.cost * (1 - 1e-12) if self.found else math.inf

    def run(self) -> Asking[Outcome]:
        space, effort = self.space, self.effort
        yield from self.attempt(space.stay[None])
        yield from self._descend()
        most = effort.small if space.size <= effort.small else effort.exhaustive
        plans = space.every_plan(self.bound, most)
        is_exhaustive = plans is not None
        if plans is None and (effort.is_thorough or not self.found):
            plans = space.scattered(self.bound, effort.scattered)
        if plans is not None:
            before, start, size = self.best, 0, _FIRST_CHUNK
            while start < len(plans):
                yield from self.attempt(plans[start : start + size])
                start, size = start + size, 4 * size
            if not is_exhaustive and self.best is not before:
                yield from self._shorten()
                yield from self._descend()
        slots, price = space.slots(self.best[None])[0], space.price(self.best)
        return Outcome(slots, price, self.found, is_exhaustive and space.is_complete)

    def attempt(self, plans: Array) -> Asking[None]:
        """Keep the cheapest that works or, until one does, the one that gets furthest."""
        costs = self.space.costs(plans)
        plans, costs = plans[costs < self.bound], costs[costs < self.bound]
        if not len(plans):
            return
        leads = yield from self._leads(plans, self.every_draw)
        good = np.flatnonzero(leads > 0 if leads.max() > 0 else leads >= leads.max() - _NOISE)
        index = good[costs[good].argmin()]
        cost, lead = float(costs[index]), float(leads[index])
        is_nearer = lead > self.lead + _NOISE or (lead > self.lead - _NOISE and cost < self.cost)
        if lead > 0 or (is_nearer and not self.found):
            self.best, self.cost, self.lead = plans[index], cost, lead

    def _leads(self, plans: Array, every_draw: bool) -> Asking[Array]:
        known, keys = self.leads[every_draw], [plan.tobytes() for plan in plans]
        new = {key: index for index, key in enumerate(keys) if key not in known}
        if new:
            leads = yield Request(self.space.slots(plans[list(new.values())]), every_draw)
            known.update(zip(new, leads.tolist(), strict=True))
        return np.array([known[key] for key in keys])

    def _descend(self) -> Asking[None]:
        """Measure each lever around the best plan, and try what those effects add up to."""
        for _ in range(_ROUNDS):
            if not self.space.levers or self.bound <= 0:
                return
            base, bound = self.best, self.bound
            yield from self.attempt((yield from self._promising(base, bound)))
            if self.best is base:
                return
            yield from self._shorten()
            if self.found and self.cost > _WORTHWHILE * bound:
                return

    def _promising(self, base: Array, bound: float) -> Asking[Array]:
        levers = self.space.levers
        probed = [
            np.union1d(lever.spread(bound, self.effort.probes), option)
            for lever, option in zip(levers, base, strict=True)
        ]
        which = np.repeat(np.arange(len(levers)), [len(options) for options in probed])
        probes = np.tile(base, (len(which), 1))
        probes[np.arange(len(which)), which] = np.concatenate(probed)
        # The first draw is a cheap guide, but it misleads where it was lucky.
        every_draw = self.every_draw and (self.effort.is_thorough or not self.found)
        leads = yield from self._leads(probes, every_draw)
        at_base = self.leads[every_draw][base.tobytes()]
        everything = sum(lever.costs.max() for lever in levers) * (1 + len(levers) / _BUDGETS)
        top = min(bound, everything)
        budgets = np.linspace(0, top, _BUDGETS + 1)
        gains = np.split(leads - at_base, np.flatnonzero(np.diff(which)) + 1)
        plans, gain = best_by_budget(levers, probed, gains, budgets)
        crossing = np.searchsorted(at_base + gain, 0, "right")
        chosen = (crossing + _AROUND_THE_CROSSING).clip(0, _BUDGETS)
        return np.vstack([probes[leads > min(at_base, 0)], plans[chosen]])

    def _shorten(self) -> Asking[None]:
        """Drop the changes that are not needed, and make the others as small as will do."""
        levers, stay = self.space.levers, self.space.stay
        failing: dict[int, int] = {}  # for each lever, the furthest option known not to be enough
        while self.found:
            base, tried = self.best, list[tuple[int, int]]()
            for index in np.flatnonzero(base != stay).tolist():
                lever, near, far = levers[index], failing.get(index, stay[index]), base[index]
                tried += [(index, near)] * (index not in failing)
                saving = lever.prices[far] - lever.prices[near]
                is_trifle = 0 < saving <= (1 - _WORTHWHILE) * self.cost
                if lever.positions is not None and not is_trifle:
                    tried += [(index, option) for option in lever.between(near, far, _SHORTER)]
            if not tried:
                return
            plans = np.tile(base, (len(tried), 1))
            plans[np.arange(len(tried)), [index for index, _ in tried]] = [o for _, o in tried]
            yield from self.attempt(plans)
            known = self.leads[self.every_draw]
            for (index, option), plan in zip(tried, plans, strict=True):
                is_short = abs(option - stay[index]) < abs(self.best[index] - stay[index])
                if self.best is base or (is_short and known.get(plan.tobytes(), 0) <= 0):
                    failing[index] = option
