"""Those who did not state their group. They get decisions too, and may be refused for it."""

from typing import NamedTuple

import numpy as np

from ...counterfactuals.scenarios import common_values
from ..bounds import Estimate
from ..figure import Figure, Section
from ..subject import Subject


class Withheld(NamedTuple):
    section: Section
    always: Estimate | None = None  # would get another decision, whichever group they stated
    ever: Estimate | None = None  # would get another, for some group


def withheld(subject: Subject) -> Withheld:
    """Their group is unknown, so each is tried in turn. Nothing else about them changes."""
    model, graph, rows, figures = subject.model, subject.graph, subject.rows, []
    if subject.is_class:
        meaning = f"Share of these {len(rows):,} people who get the positive decision."
        figures.append(
            Figure.share("withheld_selection_rate", "Selection rate", subject.outcomes, meaning)
        )
    if model is None or subject.answers is None:
        return Withheld(Section(figures))
    stated = common_values(graph)
    flips = []
    for turn in range(max(map(len, stated.values()))):
        values = {
            graph.columns[name]: np.nan_to_num(graph.values[name], nan=own[turn % len(own)])
            for name, own in stated.items()
        }
        after = model.outputs(graph.with_values(values), rows)
        flips.append(model.task.flipped(subject.answers.outputs, after))
    always, ever = np.all(flips, axis=0), np.any(flips, axis=0)
    figures += [
        Figure.share(
            "withheld_flip_rate",
            "Flip by stating any group",
            always,
            "Share who would get another decision, whichever group they stated.",
        ),
        Figure.share(
            "withheld_open_rate",
            "  or some group",
            ever,
            "Share who would get another decision, for at least one group that they could state.",
        ),
    ]
    return Withheld(
        Section(figures), *(Estimate.of_share(f.mean(), len(f)) for f in (always, ever))
    )
