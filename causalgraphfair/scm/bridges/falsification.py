"""Test a diagram against the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..diagram import Diagram
from ..observed import Observed
from ..variables import EDGES, Latent, Variable
from .flat import flat_table
from .independence import independence_p_value
from .optional import has_dowhy, require_dowhy

MAX_VARIABLES = 40
_MAX_ROWS = 3000
_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Falsification:
    """What the data say against a diagram. They can never say that it is right."""

    violations: pd.DataFrame  # columns that depend on a variable beyond their parents
    tests: int
    linked_roots: list[str]  # assumed beyond the sensitive columns' reach, yet they differ by group
    _tested: tuple[nx.DiGraph, pd.DataFrame, int]  # the diagram, the rows and the seed

    @cached_property
    def dowhy(self) -> Any:
        """DoWhy's comparison with diagrams whose variables are shuffled."""
        require_dowhy("The comparison with shuffled diagrams")
        from .shuffling import compare_with_shuffled

        return compare_with_shuffled(*self._tested)

    @property
    def falsified(self) -> bool:
        """DoWhy's own flag is also set when shuffled diagrams merely fit as well."""
        return len(self.violations) > 0

    def __repr__(self) -> str:
        lines = [f"The data contradict {len(self.violations)} of {self.tests} independences."]
        lines += [
            f"  {row.column} depends on {row.depends_on} too (p = {row.p_value:.1g})"
            for row in self.violations.head(15).itertuples()
        ]
        if has_dowhy() and self.dowhy.falsifiable:
            verb = "does not fit" if self.dowhy.falsified else "fits"
            lines.append(f"The diagram {verb} better than ones with its variables shuffled.")
        if self.linked_roots:
            names = ", ".join(self.linked_roots)
            lines.append(f"Assumed unaffected, yet they differ between the groups: {names}.")
        return "\n".join(lines)


def falsify(
    diagram: Diagram, observed: Observed, columns: Sequence[str] | None, seed: int
) -> Falsification:
    graph = observed.graph
    extra = [*graph.sensitive, *(graph.features if columns is None else columns)]
    roots = [name for name in (*extra, *diagram.columns) if not diagram.parents_of(name)]
    ordered = [v for v in dict.fromkeys([*roots, *diagram.order]) if v != EDGES]
    ordered = [variable for variable in ordered if not isinstance(variable, Latent)]
    if len(ordered) > MAX_VARIABLES:
        raise ValueError(
            f"Falsification takes up to {MAX_VARIABLES} variables, and here are {len(ordered)}. "
            "Use a smaller diagram, or name with columns= the other features to include."
        )
    table, names = flat_table(observed, ordered)
    for name in (n for n in table if n in graph.columns and graph.types[n] == "categorical"):
        table[name] = table[name].astype("str")  # or numbered categories would pass for amounts
    if graph.target in table:
        table[graph.target] = table[graph.target].mask(graph.mask("test"))
    table = table.sample(min(len(table), _MAX_ROWS), random_state=np.random.default_rng(seed))
    network = _testable_network(diagram, ordered, names)
    found = _local_markov_tests(network, table)
    rows = [(column, other, p * len(found)) for (column, other), p in found.items()]
    results = pd.DataFrame(rows, columns=["column", "depends_on", "p_value"]).sort_values("p_value")
    reached = {*graph.sensitive, *diagram.descendants_of(graph.sensitive)}
    pairs = [
        (root, s) for root in dict.fromkeys(roots) if root not in reached for s in graph.sensitive
    ]
    linked = [
        root
        for root, name in pairs
        if independence_p_value(table[root].to_numpy(), table[name].to_numpy()) * len(pairs)
        < _LEVEL
    ]
    violations = results[results["p_value"] < _LEVEL].reset_index(drop=True)
    return Falsification(
        violations, len(found), list(dict.fromkeys(linked)), (network, table, seed)
    )


def _testable_network(
    diagram: Diagram, ordered: list[Variable], names: dict[Variable, list[str]]
) -> nx.DiGraph:
    """The diagram, with an arrow added wherever it makes no claim of independence.

    Roots may be related. A summary of neighbours goes with anything that shapes the ties. The
    children of a latent are related through it.
    """
    network = nx.DiGraph()
    for index, variable in enumerate(ordered):
        parents = list(diagram.parents_of(variable))
        if not parents or EDGES in parents:  # a summary of neighbours, or a column with peers
            parents = ordered[:index]
        for hidden in [parent for parent in parents if isinstance(parent, Latent)]:
            for sibling in (v for v in ordered[:index] if hidden in diagram.parents_of(v)):
                parents += [sibling, *diagram.parents_of(sibling)]
        sources = [name for parent in parents for name in names.get(parent, [])]
        for name in names[variable]:
            network.add_node(name)
            network.add_edges_from((source, name) for source in sources)
            sources = [*sources, name]
    return network


def _local_markov_tests(network: nx.DiGraph, table: pd.DataFrame) -> dict[tuple[str, str], float]:
    """Given its parents, a variable is independent of all that it does not cause."""
    found = {}
    for name in network:
        parents, caused = sorted(network.predecessors(name)), nx.descendants(network, name)
        given = table[parents].to_numpy() if parents else None
        for other in network:
            if other != name and other not in parents and other not in caused:
                pair = table[name].to_numpy(), table[other].to_numpy()
                found[name, other] = independence_p_value(*pair, given)
    return found
