"""Those who did not state their group. They get decisions too, and may be refused for it."""

from typing import NamedTuple

import numpy as np

from ...common import Array
from ...counterfactuals import CausalGenerator
from ...counterfactuals.scenarios import common_values
from ...graph import Column
from ...scm import SCM
from ..bounds import Estimate
from ..figure import Figure, Section
from ..subject import Subject


class Withheld(NamedTuple):
    section: Section
    always: Estimate | None = None  # would get another decision, whichever group they stated
    ever: Estimate | None = None  # would get another in another group, for some own group


def withheld(subject: Subject, scm: SCM | None, seed: int) -> Withheld:
    """Their group is unknown, so each is tried in turn."""
    model, graph, rows, figures = subject.model, subject.graph, subject.rows, []
    if subject.is_class:
        meaning = f"Share of these {len(rows):,} people who get the positive decision."
        figures.append(
            Figure.share("withheld_selection_rate", "Selection rate", subject.outcomes, meaning)
        )
    if model is None or scm is None or subject.answers is None:
        return Withheld(Section(figures))
    common = {graph.columns[name]: values for name, values in common_values(graph).items()}
    blank = {column: graph.values[column.name] for column in common}
    if_stated, if_changed, before = list[Array](), list[Array](), subject.answers.outputs

    def filled(turn: int) -> dict[Column, Array]:
        return {c: np.nan_to_num(blank[c], nan=own[turn % len(own)]) for c, own in common.items()}

    for turn in range(max(map(len, common.values()))):
        stated = graph.with_values(filled(turn))
        do = {column.name: column.decode(values) for column, values in filled(turn + 1).items()}
        # They are in the next group, with all that follows, and withhold that too.
        changed = CausalGenerator(scm).world(stated, do, seed=seed).with_values(blank)
        for flips, world in ((if_stated, stated), (if_changed, changed)):
            flips.append(model.task.flipped(before, model.outputs(world, rows)))
    always, ever = np.all(if_stated, axis=0), np.any(if_changed, axis=0)
    figures += [
        Figure.share(
            "withheld_flip_rate",
            "Flip by stating any group",
            always,
            "Share who would get another decision, whichever group they stated.",
        ),
        Figure.share(
            "withheld_open_rate",
            "Flip with their group, at most",
            ever,
            "Share who would get another decision in another group, with all that follows, for at "
            "least one group that they may be in.",
        ),
    ]
    return Withheld(
        Section(figures), *(Estimate.of_share(f.mean(), len(f)) for f in (always, ever))
    )
