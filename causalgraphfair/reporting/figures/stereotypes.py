"""Whether a knowledge graph's model gives each group its own top answers."""

import numpy as np
import pandas as pd

from ...common import Array
from ...metrics.intervals import gap_interval, share_interval
from ..figure import Figure, Section

TOP_ANSWERS = 3
_LISTED = 10
_FEWEST_PEOPLE = 10  # in a group


def stereotypes(answers: Array, groups: pd.Series, relation: str) -> Section:
    """`answers` has a row for each person in `groups`, with their top ones."""
    sizes = groups.value_counts().sort_index()
    if len(sizes := sizes[sizes >= _FEWEST_PEOPLE]) < 2:
        return Section()
    given = pd.DataFrame(
        {"answer": answers.ravel(), "group": groups.array.repeat(answers.shape[1])}
    )
    shares = given.value_counts().unstack(fill_value=0)[sizes.index] / sizes
    gaps = shares.max(axis=1) - shares.min(axis=1)
    table = shares.loc[gaps.nlargest(_LISTED).index].rename_axis(index=relation, columns=None)

    def interval(row: Array) -> tuple[float, float]:
        low, high = np.transpose([share_interval(*pair) for pair in zip(row, sizes, strict=True)])
        return gap_interval(row, low, high, families=len(shares))

    low, high = np.max([interval(row) for row in table.to_numpy()], axis=0)
    meaning = (
        f"Largest gap between groups in how often any one answer is in the top {TOP_ANSWERS}, "
        "whether or not it is right."
    )
    name, limits = "target_answer_difference", (float(low), min(float(high), 1))
    figure = Figure(name, "Stereotyping", float(gaps.max()), meaning, True, interval=limits)
    worst = table.iloc[0]
    finding = (
        f"The answer {worst.name} is among the top {TOP_ANSWERS} of {relation} for "
        f"{worst.max():.0%} of the group {worst.idxmax()}, but for {worst.min():.0%} of the group "
        f"{worst.idxmin()}."
    )
    return Section([figure], {"by_answer": table}, [finding] if low > 0 else [])
