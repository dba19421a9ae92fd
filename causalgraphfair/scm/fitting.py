"""Fit every mechanism of a diagram."""

import contextlib
import copy
from collections.abc import Iterator, Mapping

import numpy as np

from ..common import Array, has_missing
from ..graph import Column
from .diagram import Diagram
from .edges import BlockModel, EdgeMechanism
from .inputs import Inputs
from .mechanisms import Equation, Linear, Logistic, Mechanism, Peers
from .mechanisms.block import fit_binary_block
from .mechanisms.forms import following_shapes
from .mechanisms.growth import grow
from .mechanisms.recorded import Recorded
from .mechanisms.selection import select, subsample
from .mechanisms.support import Support
from .observed import Observed
from .variables import EDGES, Latent, Variable

type Mechanisms = dict[str, Mechanism | EdgeMechanism]


def fit_mechanisms(
    diagram: Diagram, given: Mapping[str, Mechanism | EdgeMechanism], observed: Observed, terms: int
) -> tuple[Mechanisms, dict[str, float]]:
    """The mechanisms and the R² of those of columns. One that is not given has up to `terms`."""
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
    for name in [name for name in children if diagram.has_peers(name)]:
        with _blame(name):
            peers = _fit_peers(name, given.get(name), diagram, observed, terms)
        record(name, peers, *rows_to_fit(observed, name, children[name]))
    for hidden in diagram.latents:
        from .latent_fit import fit_with_latent  # loads Pyro

        names = [str(name) for name in diagram.children_of(hidden)]
        blind = {}
        for name in names:
            if sum(isinstance(parent, Latent) for parent in children[name]) > 1:
                raise ValueError(f"{name!r} has several latent parents. It can have one.")
            seen = tuple(parent for parent in children[name] if parent != hidden)
            blind[name] = _fit(
                name, given.get(name), *rows_to_fit(observed, name, seen), observed, terms
            )
        for name, inputs, values in fit_with_latent(hidden, blind, diagram, observed):
            record(name, _fit(name, blind[name], inputs, values, observed, terms), inputs, values)
    for parents, block in _binary_blocks(children, {*given, *fitted}, observed).items():
        for column, logistic, share in fit_binary_block(observed.inputs(parents), block):
            logistic.parents = parents
            fitted[column.name], explained[column.name] = logistic, share
    for name in [name for name in children if name not in fitted]:
        column = observed.columns[name]
        inputs, values = rows_to_fit(observed, name, children[name])
        chosen = _fit(name, given.get(name), inputs, values, observed, terms)
        if name not in given:
            groups = groups_among(diagram, name, observed)
            chosen = following_shapes(chosen, inputs, values, column, groups)
        record(name, chosen, inputs, values)
        everyone = (*rows_to_fit(observed, name, children[name], Recorded()), column)
        is_feature = name not in (observed.graph.target, *observed.graph.sensitive)
        if is_feature and Recorded.is_needed(*everyone):
            fitted[name] = Recorded(children[name], inner=chosen).fit(*everyone)
    return {name: fitted[name] for name in diagram.parents if name in fitted}, explained


def refit_mechanisms(
    diagram: Diagram, forms: Mechanisms, observed: Observed, rows: Array, fitted: Mechanisms
) -> Mechanisms:
    """The columns' `forms`, fitted to some rows. If those are too few, the `fitted` one stays."""
    refitted, taken = dict(fitted), dict[tuple[Variable, ...], Inputs]()
    blocks: dict[tuple[Variable, ...], dict[str, Array]] = {}
    for name, form in forms.items():
        if not isinstance(form, Mechanism) or not form.is_estimated:
            continue
        if name not in observed.graph.columns:  # a label, which new people lack
            continue
        parents, values = diagram.parents[name], observed.for_fitting(name)[rows]
        if parents not in taken:
            taken[parents] = observed.inputs(parents).take(rows)
        usable = _usable(observed, name, parents, form)[rows]
        if isinstance(form, Peers) and not np.array_equal(rows, np.arange(len(observed.graph))):
            normal = np.random.default_rng(rows[:100]).normal()
            form = form.resampled(normal * np.sqrt(len(observed.graph) / len(rows)))
        if type(form) is Logistic and not form.terms and usable.all():
            blocks.setdefault(parents, {})[name] = values
        elif usable.any():
            inputs = taken[parents] if usable.all() else taken[parents].take(usable)
            with contextlib.suppress(ValueError):
                column = observed.columns[name]
                refitted[name] = copy.deepcopy(form).fit(inputs, values[usable], column)
    for parents, block in blocks.items():
        column, table = observed.columns[next(iter(block))], np.stack(list(block.values())).T
        together = Logistic(parents).fit(taken[parents], table, column)
        refitted.update(zip(block, together.separate(), strict=True))
    return refitted


def rows_to_fit(
    observed: Observed, name: str, parents: tuple[Variable, ...], form: Mechanism | None = None
) -> tuple[Inputs, Array]:
    """Without wild cells and, unless the form takes them, without missing values."""
    inputs, values = observed.inputs(parents), observed.for_fitting(name)
    usable = _usable(observed, name, parents, form)
    return (inputs, values) if usable.all() else (inputs.take(usable), values[usable])


def groups_among(diagram: Diagram, name: str, observed: Observed) -> list[str]:
    """A column's sensitive parents, and then the discrete ones that those drive."""
    sensitive, parents = observed.graph.sensitive, diagram.parents[name]
    driven = [p for p in diagram.descendants_of(sensitive) if p in parents and isinstance(p, str)]
    discrete = [parent for parent in driven if not observed.columns[parent].is_numeric]
    return [parent for parent in sensitive if parent in parents] + discrete


def _usable(
    observed: Observed, name: str, parents: tuple[Variable, ...], form: Mechanism | None
) -> Array:
    values, wild = observed.for_fitting(name), observed.wild(name)
    if wild.any():  # many at one far value are a cap or a code, which a mechanism can describe
        wild = wild & ~np.isin(values, Support.of(values[~np.isnan(values)]).piles)
    usable = ~np.any([wild, *map(observed.wild, parents)], axis=0)
    return usable if form is not None and form.takes_missing else usable & ~np.isnan(values)


def _fit(
    name: str,
    given: Mechanism | EdgeMechanism | None,
    inputs: Inputs,
    values: Array,
    observed: Observed,
    terms: int,
) -> Mechanism:
    column = observed.columns[name]
    with _blame(name):
        if not len(values):
            raise ValueError("it has no values to learn from")
        mechanism = copy.deepcopy(given) or select(inputs, values, column, terms)
        assert isinstance(mechanism, Mechanism)
        if given is not None and column.kind not in mechanism.kinds:
            raise ValueError(
                f"it is {column.kind}, and {type(mechanism).__name__} is for "
                f"{' or '.join(mechanism.kinds)} columns; choose another, or set the column's type"
            )
        return mechanism.fit(inputs, values, column)


def _fit_peers(
    name: str,
    given: Mechanism | EdgeMechanism | None,
    diagram: Diagram,
    observed: Observed,
    terms: int,
) -> Mechanism:
    column, parents = observed.columns[name], diagram.parents[name]
    if any(isinstance(parent, Latent) for parent in parents):
        raise ValueError("it has peer effects and a latent parent, and can have only one of them")
    inputs, values = rows_to_fit(observed, name, parents)
    if isinstance(given, Equation):
        return copy.deepcopy(given).fit(inputs, values, column)
    if not column.is_numeric:
        raise ValueError(f"it is {column.kind}, and peer effects are fitted only for numbers")
    if given is not None and not isinstance(given, Peers):
        raise ValueError(
            f"{type(given).__name__} would mistake a node's influence on its peers for theirs on "
            "it; give a list of parents, Peers or an Equation"
        )
    peers, ties = (
        copy.deepcopy(given) or Peers(),
        (observed[EDGES], _usable(observed, name, parents, None).nonzero()[0]),
    )
    peers.fit_strength(inputs, values, column, *ties).fit(inputs, values, column)
    if given is None:
        assert isinstance(peers.inner, Linear)
        own = peers.others(inputs), peers.own_part(inputs, values), column
        grown = grow(peers.inner, *own, terms)
        peers = peers.with_inner(
            following_shapes(grown, *own, groups_among(diagram, name, observed))
        )
        if grown.terms:  # a curve that was left out would have passed for peers
            peers.fit_strength(inputs, values, column, *ties).fit(inputs, values, column)
    return peers


def _binary_blocks(
    children: Mapping[str, tuple[Variable, ...]], taken: set[str], observed: Observed
) -> dict[tuple[Variable, ...], dict[Column, Array]]:
    blocks: dict[tuple[Variable, ...], dict[Column, Array]] = {}
    for name, parents in children.items():
        column, values = observed.columns[name], observed.for_fitting(name)
        is_tame = not any(observed.wild(parent).any() for parent in parents)
        if name not in taken and column.kind == "binary" and is_tame and not has_missing(values):
            blocks.setdefault(parents, {})[column] = values
    return blocks


@contextlib.contextmanager
def _blame(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot fit {name!r}: {str(error).rstrip('.')}.") from error
