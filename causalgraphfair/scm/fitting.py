"""Fit every mechanism of a diagram."""

import contextlib
import copy
from collections.abc import Iterator, Mapping

import numpy as np

from ..common import Array
from ..graph import Column
from .diagram import Diagram
from .edges import BlockModel, EdgeMechanism
from .inputs import Inputs
from .mechanisms import Mechanism
from .mechanisms.block import fit_binary_block
from .mechanisms.recorded import Recorded
from .mechanisms.selection import select, subsample
from .observed import Observed
from .variables import EDGES, Latent, Variable

type Mechanisms = dict[str, Mechanism | EdgeMechanism]


def fit_mechanisms(
    diagram: Diagram, given: Mapping[str, Mechanism | EdgeMechanism], observed: Observed
) -> tuple[Mechanisms, dict[str, float]]:
    """The mechanisms, chosen where none is given, and the R² of those of columns."""
    children = {name: parents for name, parents in diagram.parents.items() if parents}
    fitted: Mechanisms = {}
    explained: dict[str, float] = {}

    def record(name: str, mechanism: Mechanism, inputs: Inputs, values: Array) -> None:
        mechanism.parents = children[name]
        fitted[name] = mechanism
        explained[name] = mechanism.explained(*subsample(inputs, values), observed.columns[name])

    if EDGES in children:
        mechanism = copy.deepcopy(given.get(EDGES)) or BlockModel(children[EDGES])
        assert isinstance(mechanism, EdgeMechanism)
        visible = [parent for parent in children[EDGES] if not isinstance(parent, Latent)]
        with _blame(EDGES):
            if len(visible) < len(children[EDGES]):
                raise ValueError("a latent can be a parent of the edges only when sampling")
            fitted[EDGES] = mechanism.fit(observed.inputs(children.pop(EDGES)), observed[EDGES])
    for hidden in diagram.latents:
        from .latent_fit import fit_with_latent  # loads Pyro

        names = [str(name) for name in diagram.children_of(hidden)]
        blind = {}
        for name in names:
            if sum(isinstance(parent, Latent) for parent in children[name]) > 1:
                raise ValueError(f"{name!r} has several latent parents. It can have one.")
            inputs = observed.inputs(tuple(p for p in children[name] if p != hidden))
            blind[name] = _fit(
                name, given.get(name), *known_rows(inputs, observed.for_fitting(name)), observed
            )
        for name, inputs, values in fit_with_latent(hidden, blind, diagram, observed):
            record(name, _fit(name, blind[name], inputs, values, observed), inputs, values)
    for parents, block in _binary_blocks(children, {*given, *fitted}, observed).items():
        for column, logistic, share in fit_binary_block(observed.inputs(parents), block):
            logistic.parents = parents
            fitted[column.name], explained[column.name] = logistic, share
    for name in [name for name in children if name not in fitted]:
        inputs, values = known_rows(observed.inputs(children[name]), observed.for_fitting(name))
        record(name, _fit(name, given.get(name), inputs, values, observed), inputs, values)
        everyone = (observed.inputs(children[name]), observed[name], observed.columns[name])
        is_feature = name not in (observed.graph.target, *observed.graph.sensitive)
        if is_feature and Recorded.is_needed(*everyone):
            inner = fitted[name]
            assert isinstance(inner, Mechanism)
            fitted[name] = Recorded(children[name], inner=inner).fit(*everyone)
    return {name: fitted[name] for name in diagram.parents if name in fitted}, explained


def refit_mechanisms(
    diagram: Diagram, fitted: Mechanisms, observed: Observed, rows: Array
) -> Mechanisms:
    refitted, taken = dict(fitted), dict[tuple[Variable, ...], Inputs]()
    for name, mechanism in fitted.items():
        if isinstance(mechanism, Mechanism) and name in observed.graph.columns:
            parents = diagram.parents[name]
            if parents not in taken:
                taken[parents] = observed.inputs(parents).take(rows)
            known = (taken[parents], observed.for_fitting(name)[rows])
            known = known if mechanism.takes_missing else known_rows(*known)
            refitted[name] = copy.deepcopy(mechanism).fit(*known, observed.columns[name])
    return refitted


def known_rows(inputs: Inputs, values: Array) -> tuple[Inputs, Array]:
    known = ~np.isnan(values)
    return (inputs, values) if known.all() else (inputs.take(known), values[known])


def _fit(
    name: str,
    given: Mechanism | EdgeMechanism | None,
    inputs: Inputs,
    values: Array,
    observed: Observed,
) -> Mechanism:
    column = observed.columns[name]
    with _blame(name):
        if not len(values):
            raise ValueError("it has no values to learn from")
        mechanism = copy.deepcopy(given) or select(inputs, values, column)
        assert isinstance(mechanism, Mechanism)
        if given is not None and column.kind not in mechanism.kinds:
            raise ValueError(
                f"it is {column.kind}, and {type(mechanism).__name__} is for "
                f"{' or '.join(mechanism.kinds)} columns; choose another, or set the column's type"
            )
        return mechanism.fit(inputs, values, column)


def _binary_blocks(
    children: Mapping[str, tuple[Variable, ...]], taken: set[str], observed: Observed
) -> dict[tuple[Variable, ...], dict[Column, Array]]:
    blocks: dict[tuple[Variable, ...], dict[Column, Array]] = {}
    for name, parents in children.items():
        column, values = observed.columns[name], observed.for_fitting(name)
        if name not in taken and column.kind == "binary" and not np.isnan(values).any():
            blocks.setdefault(parents, {})[column] = values
    return blocks


@contextlib.contextmanager
def _blame(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot fit {name!r}: {str(error).rstrip('.')}.") from error
