"""What the data say against an SCM, as far as that changes its counterfactuals.

If the SCM is right, a column's noise is unrelated to all that the column does not cause. So each
test compares noise with something: other columns, the groups, or the neighbours' noise. A finding
must be beyond chance, allowing for the number of tests, and also large enough to matter.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..common import Array
from .autocorrelation import TieSample
from .clues import Clue, clues_in
from .inputs import Inputs
from .likeness import (
    cuts_of,
    difference_in_distribution,
    difference_in_shares,
    groups_by,
    joint_groups,
    normal_scores,
    uniform_scores,
)
from .mechanisms import Constant, Curve, Linear, Mechanism
from .mechanisms.regression import prepared
from .variables import EDGES, Neighbors, Variable
from .whitening import Whitened
from .world import World

_LEVEL = 0.0025  # the chance of a false alarm, for each of the four kinds of test
_ROWS, _CELLS = (3000, 12_000), 4_000_000
_FEWEST_ROWS = 50
_NOISE_COLUMNS, _CONFIRMED = 8, 30
_FEW_COLUMNS = 30  # up to which all are also tried as summaries of neighbours, and within groups

# The least that matters. A shift of d standard deviations flips up to 0.4 d of decisions.
_SHIFT_FOR_A_FLIP, _LEAST_SHIFTS = 2.5, (0.025, 0.1)
_LEAST_SHAPE = 0.15  # the bound's rival forms cover less than this
_LEAST_PEER_CORRELATION = 0.05
_BINS, _KNOTS = 10, 12


class Contradiction(NamedTuple):
    column: str
    arrow: tuple[str, str]  # to add, or whose mechanism is wrong
    size: float
    sentence: str


def contradictions(
    worlds: Sequence[World], read: Collection[str], budget: float, seed: int
) -> list[Contradiction]:
    """Those about a sensitive column first, and then the largest.

    Args:
        worlds: Two draws of one in which some nodes change their groups, to judge what matters.
        read: The columns, and perhaps `EDGES`, that a model reads. Those and their causes count.
        budget: The flip budget. The smaller it is, the less it takes to matter.
    """
    tests = _Tests(worlds, read, float(np.clip(_SHIFT_FOR_A_FLIP * budget, *_LEAST_SHIFTS)), seed)
    found = [*tests.unaffected(), *tests.shapes(), *tests.peers(), *tests.arrows()]
    # Two related columns accuse each other. The arrow that follows the table's order is named.
    place = {name: index for index, name in enumerate(tests.graph.columns)}
    by_pair: dict[frozenset[str], Contradiction] = {}
    for one in sorted(
        found, key=lambda one: place.get(one.arrow[0], -1) > place.get(one.arrow[1], len(place))
    ):
        by_pair.setdefault(frozenset(one.arrow), one)
    return sorted(
        by_pair.values(), key=lambda one: (one.arrow[0] not in tests.graph.sensitive, -one.size)
    )


@dataclass(eq=False)
class _Tests:
    worlds: Sequence[World]
    read: Collection[str]
    least_shift: float
    seed: int

    def __post_init__(self) -> None:
        self.world = self.worlds[0]
        self.diagram, self.observed = self.world.diagram, self.world.observed
        graph = self.graph = self.observed.graph
        self.reached = {*graph.sensitive, *self.diagram.descendants_of(graph.sensitive)}
        count = int(np.clip(_CELLS // (2 * len(graph.features)), *_ROWS))
        people = graph.has_group.nonzero()[0]
        self.rows = np.sort(np.random.default_rng(self.seed).permutation(people)[:count])
        self._taken: dict[tuple[Variable, ...], Inputs] = {}
        self.noises = {
            name: noise
            for name in self.diagram.columns_reached(graph.sensitive)
            if name not in (EDGES, graph.target) and name in graph.columns
            if {name, *self.diagram.descendants_of([name])}.intersection(self.read)
            if (noise := self._noise(name, self.rows)) is not None
        }

    def unaffected(self) -> Iterator[Contradiction]:
        """What the model reads and the diagram leaves unaffected must not tell the group."""
        graph, found = self.graph, []
        for group in graph.sensitive if len(self.rows) >= _FEWEST_ROWS else ():
            causes = self.diagram.other_parents(group)
            beyond = [n for n in self.read if n not in (*self.reached, *causes, EDGES)]
            clues = [clue for name in beyond for clue in self._clues(name)]
            if EDGES in self.read and EDGES not in self.reached:
                clues.append(Clue.of_degree(self.observed, self.rows))
                found.append((EDGES, group, *self._homophily(group)))
            if clues and (secret := self._secret(group)) is not None:
                table = np.column_stack([clue.observed for clue in clues])
                for clue, (p_value, size) in zip(
                    clues, self._telling(table, group, secret), strict=True
                ):
                    found.append((str(clue.variable), group, p_value, size))
        roots = [name for name in graph.sensitive if not self.diagram.parents_of(name)]
        if roots:  # whole distributions too, and between combinations of groups
            groups = joint_groups(graph, roots)[self.rows]
            for name in (n for n in self.read if n not in (*self.reached, EDGES)):
                found.append(
                    (name, ", ".join(roots), *difference_in_shares(self._kinds(name), groups))
                )
        for name, group, p_value, size in found:
            if p_value * len(found) < _LEVEL and size > self.least_shift:
                what = "The edges tell" if name == EDGES else f"The column {name} tells"
                sentence = (
                    f"{what} a person's {group}, yet the diagram says that {group} has no effect "
                    f"there. Add the arrow {group} -> {name}."
                )
                if name != EDGES:
                    sentence += f" If {name} comes first, add {name} -> {group} instead."
                yield Contradiction(name, (group, name), size, sentence)

    def shapes(self) -> Iterator[Contradiction]:
        """A column's noise must have one distribution in all groups."""
        pairs = [(n, g) for n in self.noises for g in self.graph.sensitive if self._may_cause(g, n)]
        for name, group in pairs:
            known, values = (
                ~np.isnan(self.observed[name][self.rows]),
                self.observed[group][self.rows],
            )
            groups = groups_by(cuts_of(self.observed.columns[group], values), values)
            p_value, size = difference_in_distribution(self.noises[name][known, 0], groups[known])
            is_covered = (
                group in self.diagram.parents[name] and self.world.mechanisms[name].is_estimated
            )
            if p_value * len(pairs) < _LEVEL and size > (
                _LEAST_SHAPE if is_covered else self.least_shift
            ):
                fix = f"Add the arrow {group} -> {name}."
                if group in self.diagram.parents[name]:
                    fix = (
                        f"The mechanism of {group} -> {name} has the wrong form. Let fit choose "
                        "one on this graph, or add a further parent."
                    )
                sentence = f"What its parents leave unexplained of {name} differs by {group}. {fix}"
                yield Contradiction(name, (group, name), size, sentence)

    def peers(self) -> Iterator[Contradiction]:
        """Neighbours' noise must be unrelated, unless the column has a say in who they are."""
        names = [name for name in self.noises if self._may_cause(EDGES, name)]
        for name in names if len(self.graph.topology) else ():
            noise = self._noise(name, self._tied.rows)
            if noise is None:
                continue
            p_value, size = min(map(self._tied.likeness, noise.T))
            if p_value * len(names) * noise.shape[1] < _LEVEL and size > _LEAST_PEER_CORRELATION:
                sentence = f"Neighbours are alike in {name} beyond what its parents explain. "
                arrow = name, EDGES
                if self.observed.columns[name].is_numeric and not self.diagram.has_peers(name):
                    arrow = str(Neighbors(name)), name
                    sentence += f"If peers influence it, add the arrow {arrow[0]} -> {name}. "
                sentence += f"If it shapes who is tied, add the arrow {name} -> EDGES."
                yield Contradiction(name, arrow, size, sentence)

    def arrows(self) -> Iterator[Contradiction]:
        """Given its parents, a column must be independent of all else that it does not cause."""
        if not self.noises or not (clues := self._candidates()):
            return
        table, size = np.column_stack([clue.observed for clue in clues]), len(self.rows)
        spreads, suspects, tests = dict[tuple[Variable, ...], Array](), [], 0
        for name, noise in self.noises.items():
            parents, basis = self.diagram.other_parents(name), self._basis(name)
            if parents not in spreads:
                spreads[parents] = (table**2).sum(axis=0) - ((basis.matrix.T @ table) ** 2).sum(
                    axis=0
                ) / size
            own = basis.unexplained(noise)
            barred = {name, *self.diagram.descendants_of([name])}
            is_open = np.array([clue.is_open_to(parents, barred) for clue in clues])
            is_open &= spreads[parents] > 1e-6 * size
            scales = np.sqrt(np.outer(np.where(is_open, spreads[parents], np.inf), own.var(axis=0)))
            scores = np.abs(table.T @ own) / (scales + 1e-300)
            tests += is_open.sum() * own.shape[1]
            for index in np.argsort(-scores.max(axis=1))[:_CONFIRMED]:
                part = scores[index].argmax()
                suspects.append((scores[index, part], name, clues[index], own[:, part]))
        for score, name, clue, own in sorted(suspects, key=lambda one: -one[0])[:_CONFIRMED]:
            if score > 0 and _p_value(score) * tests < _LEVEL:
                yield from self._confirmed(name, clue, own, tests)

    def _confirmed(
        self, name: str, clue: Clue, noise: Array, tests: int
    ) -> Iterator[Contradiction]:
        """With a robust variance, and by how far the arrow would move the counterfactuals."""
        parents, basis = self.diagram.other_parents(name), self._basis(name)
        rest = basis.unexplained(clue.observed)
        if _p_value(rest @ noise / np.linalg.norm(rest * noise)) * tests >= _LEVEL:
            return
        design = prepared(self._inputs(parents), ())[0]
        projection = basis.back @ (basis.matrix.T @ clue.observed / len(rest))
        first, second = (
            clue.in_world(world)
            - design.matrix(world.inputs(parents).take(self.rows)) @ projection
            - rest
            for world in self.worlds
        )
        # What two draws agree on is the systematic part. Half the nodes change their group.
        size = abs(rest @ noise / (rest @ rest)) * np.sqrt(2 * max(np.mean(first * second), 0))
        if size > self.least_shift:
            arrow = f"{clue.variable} -> {name}"
            sentence = (
                f"{name} depends on {clue.variable} beyond its parents. Add the arrow {arrow}."
            )
            yield Contradiction(name, (str(clue.variable), name), float(size), sentence)

    def _candidates(self) -> list[Clue]:
        graph, is_narrow = self.graph, len(self.graph.features) <= _FEW_COLUMNS
        clues = [clue for name in graph.features for clue in self._clues(name)]
        if is_narrow:
            plain = [c for c in clues if c.is_plain and c.variable not in graph.sensitive]
            for group in graph.sensitive:
                clues += [c.within(side) for c in plain for side in self._clues(group)[:1]]
        if len(graph.topology):
            numbers = [n for n in self.noises if is_narrow and graph.columns[n].is_numeric]
            for name in (*graph.sensitive, *numbers):
                clues += self._clues(Neighbors(name))
        return clues

    def _clues(self, variable: str | Neighbors) -> list[Clue]:
        return clues_in(variable, self.observed, self.rows)

    def _kinds(self, name: str) -> Array:
        """A column's categories or deciles, and 0 where it is missing."""
        values = self.observed[name][self.rows]
        kinds = uniform_scores(values) * _BINS if self.observed.columns[name].is_numeric else values
        return np.where(np.isnan(values), -1, kinds).astype(np.intp) + 1

    def _may_cause(self, cause: Variable, name: str) -> bool:
        return cause != name and cause not in self.diagram.descendants_of([name])

    def _inputs(self, parents: tuple[Variable, ...]) -> Inputs:
        if parents not in self._taken:
            self._taken[parents] = self.observed.inputs(parents).take(self.rows)
        return self._taken[parents]

    def _basis(self, name: str) -> Whitened:
        return prepared(self._inputs(self.diagram.other_parents(name)), ())[1]

    def _noise(self, name: str, rows: Array) -> Array | None:
        """As normal scores, which are 0 where there is no value. None if nothing can be tested."""
        mechanism, values = self.world.mechanisms[name], self.observed[name][rows]
        known = ~np.isnan(values)
        is_exact = isinstance(mechanism, Linear) and not mechanism.has_noise
        if isinstance(mechanism, Constant) or is_exact or known.sum() < _FEWEST_ROWS:
            return None
        assert isinstance(mechanism, Mechanism)
        inputs = self.observed.inputs(self.diagram.parents[name]).take(rows[known])
        drawn = self.world.noise.stream(name).take(rows[known])
        noise = mechanism.abduct(inputs, values[known], drawn).reshape(known.sum(), -1)
        scores = np.zeros((len(rows), min(noise.shape[1], _NOISE_COLUMNS)))
        scores[known] = np.column_stack([normal_scores(part) for part in noise.T[:_NOISE_COLUMNS]])
        return scores

    def _secret(self, group: str) -> Array | None:
        """What its own parents do not tell of a sensitive column."""
        if self.diagram.parents_of(group):
            return self._noise(group, self.rows)
        clues = self._clues(group)
        return np.column_stack([clue.observed for clue in clues]) if clues else None

    def _telling(self, table: Array, group: str, secret: Array) -> Iterator[tuple[float, float]]:
        """For each column of the table, how surely and how far it differs with the secret."""
        causes = self.diagram.other_parents(group)
        curves = tuple(
            (Curve(c, _KNOTS),)
            for c in causes
            if isinstance(c, str) and self.observed.columns[c].is_numeric
        )
        basis = prepared(self._inputs(causes), curves)[1]
        table, secret = basis.unexplained(table), basis.unexplained(secret)
        products, size = table.T @ secret, len(table)
        usual = np.outer(table.var(axis=0), secret.var(axis=0)) * size
        scores = np.abs(products) / np.sqrt(np.maximum((table**2).T @ secret**2, usual) + 1e-6)
        # The gap in standard deviations: between a group and the rest, or across two of a number's.
        is_group = not (self.diagram.parents_of(group) or self.observed.columns[group].is_numeric)
        step = np.ptp(secret, axis=0) if is_group else 2 * secret.std(axis=0)
        gaps = (
            np.abs(products)
            * step
            / (size * np.outer(table.std(axis=0), secret.var(axis=0)) + 1e-9)
        )
        for own, gap in zip(scores, gaps, strict=True):
            yield _p_value(own.max()) * len(own), float(gap[own.argmax()])

    def _homophily(self, group: str) -> tuple[float, float]:
        rows, column = self._tied.rows, self.observed.columns[group]
        if self.diagram.parents_of(group):
            secret = self._noise(group, rows)
            parts = [] if secret is None else list(secret.T)
        else:
            parts = [clue.observed for clue in clues_in(column.name, self.observed, rows)]
        p_value, size = min(map(self._tied.likeness, parts), default=(1.0, 0.0))
        return p_value * max(len(parts), 1), 2 * size

    @cached_property
    def _tied(self) -> TieSample:
        return TieSample.of(self.graph.topology, self.seed)


def _p_value(score: float) -> float:
    return float(2 * ndtr(-abs(score)))
