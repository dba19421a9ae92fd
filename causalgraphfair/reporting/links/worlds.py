"""How people's lists, links and ratings change, each in the world where they alone do."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...common import Array
from ...counterfactuals import EVERYONE_CHANGED, scenarios
from ...counterfactuals.flips import DEFAULT_FLIP_BUDGET
from ...counterfactuals.scenarios import column_sets
from ...graph import Graph
from ...scm import SCM
from ...scm.doubt import Doubt
from ...scm.noise import derive_seed
from ...scm.world import World
from ...training.links.changes import LIST_LENGTH, Seen, changed_shares, popularity_lift
from ...training.links.problem import NoLabel
from ...training.links.scorer import known_to
from ..bounds import Flips
from ..figure import Figure, Section, group_name
from ..verdict import Measure, parts_of
from .subject import LinkSubject

_PEOPLE, _MORE_PEOPLE, _OF_EACH_GROUP, _MOST_GROUPS = 120, 800, 6, 100
_RESAMPLES, _FOR_EACH_RESAMPLE = 6, 12
_WHAT = {
    "list": f"a person's top {LIST_LENGTH}",
    "link": "a person's predicted links",
    "rating": "a person's predicted ratings",
    "probe": "the probe's decisions about people",
}


def why_untestable(subject: LinkSubject) -> str | None:
    design = subject.model.design
    if design.given_width is not None:
        return (
            "it remembers each person's observed ties, so another world would need a new training"
        )
    if len(subject.by_group) > _MOST_GROUPS:
        return f"there are over {_MOST_GROUPS} groups"
    return None if design.reranker is None else "each person's list depends on everyone else's"


@dataclass(eq=False)
class OwnChanges:
    """Under one SCM, for a like number of people from each group, and each set of columns."""

    subject: LinkSubject
    scm: SCM
    budget: float
    flips: dict[tuple[str, tuple[str, ...]], Flips] = field(default_factory=dict)

    def __post_init__(self) -> None:
        subject, self.seed = self.subject, derive_seed("audit of lists", self.subject.seed)
        self.do = scenarios(subject.graph, self.seed)[EVERYONE_CHANGED]
        generator = np.random.default_rng(self.seed)
        self.queues = [generator.permutation(rows) for rows in subject.by_group.members()]
        self.chosen = np.empty(0, np.intp)
        self._add(_PEOPLE)
        self._doubt(generator.permutation(self.chosen))
        # Only where the sample alone stands between the model and a pass.
        measures = [(m.estimate, m.allowed) for m in self.measures()]
        if all(e.value + e.doubt < most for e, most in measures) and any(
            e.high > most for e, most in measures
        ):
            self._add(_MORE_PEOPLE)

    def measures(self) -> list[Measure]:
        groups, found = self.subject.by_group, []
        named = [
            (f"in the group {group_name(key)}", rows)
            for key, rows in zip(groups.index, self.queues, strict=True)
        ]
        for (name, columns), flips in self.flips.items():
            budget = (
                DEFAULT_FLIP_BUDGET if name == "probe" else self.budget
            )  # decisions have their own
            if flips.moved.any():
                parts = parts_of(flips, named, budget)
                found.append(
                    Measure(
                        _WHAT[name], " and ".join(columns), flips.estimate(), budget, budget, parts
                    )
                )
        return found

    def section(self) -> Section:
        """Each rate is that of the columns for which it is highest."""
        groups, found = self.subject.by_group, Section()
        for name in _WHAT:
            rivals = {
                flips: flips.estimate()
                for (kind, _), flips in self.flips.items()
                if kind == name and flips.moved.any()
            }
            if not rivals:
                continue
            flips = max(rivals, key=lambda flips: rivals[flips].value)
            estimate, bound = rivals[flips], max(one.high for one in rivals.values())
            meaning = (
                f"Share of {_WHAT[name]} that change when their sensitive values do, with all that "
                f"follows. From {len(self.chosen)} people."
            )
            label, interval = (
                f"{name.capitalize()} flip rate",
                flips.estimate(confidence=0.975).sample_limits,
            )
            bounded = "A 95% upper bound on the true rate, if the diagram is right."
            found.figures += [
                Figure(
                    f"{name}_flip_rate", label, estimate.value, meaning, True, interval=interval
                ),
                Figure(f"{name}_flip_rate_upper", "  truly, at most", bound, bounded, True),
            ]
            each = [flips.estimate(groups.codes == code, 0.975) for code in range(len(groups))]
            rates = np.array(
                [(e.value, *e.sample_limits) if e.people else [np.nan] * 3 for e in each]
            )
            for table, values in zip(
                ("by_group", "by_group_low", "by_group_high"), rates.T, strict=True
            ):
                found.tables.setdefault(table, pd.DataFrame(index=groups.index))[
                    f"{name}_flip_rate".removeprefix("list_")
                ] = values
        return found

    def _add(self, people: int) -> None:
        """Extends the sample to about so many."""
        graph, groups = self.subject.graph, self.subject.by_group
        count = max(people // len(groups), _OF_EACH_GROUP)
        chosen = np.concatenate([queue[:count] for queue in self.queues])
        for person in np.setdiff1d(chosen, self.chosen):
            for columns, world in self._worlds(person):
                for name, share in self._shares(person, columns, world.graph()).items():
                    if (name, columns) not in self.flips:
                        self.flips[name, columns] = Flips.among(len(graph))
                    self.flips[name, columns].moved[person] = not np.isnan(share)
                    self.flips[name, columns].flipped[person] = np.nan_to_num(share)
        self.chosen, sizes = chosen, groups.sums()
        for flips in self.flips.values():
            flips.weights = (sizes / np.minimum(sizes, count))[groups.codes]

    def _doubt(self, people: Array) -> None:
        """The same few people again under each refit, so that only the SCM differs."""
        doubt = Doubt(self.scm, self.subject.graph, self.seed)
        asked = {
            (person, columns): (world, self._shares(person, columns, world.graph(), True))
            for person in people[:_FOR_EACH_RESAMPLE]
            for columns, world in self._worlds(person)
        }
        for refit in doubt.refits(range(_RESAMPLES if doubt.is_estimated else 0)):
            for (person, columns), (world, fitted) in asked.items():
                other = self._shares(
                    person, columns, world.with_mechanisms(refit.mechanisms).graph(), True
                )
                for name, share in other.items():
                    flips = self.flips[name, columns]
                    is_them = (np.arange(len(flips.moved)) == person) * flips.moved
                    flips.add_excess(refit, is_them, np.nan_to_num(share - fitted[name]))

    def _worlds(self, person: int) -> Iterator[tuple[tuple[str, ...], World]]:
        graph, blocked = self.subject.graph, self.scm.diagram.acceptable
        for columns in column_sets(graph):
            own = {name: self.do[name][person] for name in columns}
            yield (
                columns,
                self.scm.world(
                    graph, own, nodes=graph.ids[[person]], seed=self.seed, blocked=blocked
                ),
            )

    def _shares(
        self, person: int, columns: tuple[str, ...], world: Graph, as_anyone: bool = False
    ) -> dict[str, float]:
        """A few people's decisions seldom flip, so `as_anyone` tries their move on everyone's."""
        subject, model, rows = self.subject, self.subject.model, np.array([person])
        known = known_to(rows, *(some.topology.outgoing[rows] for some in (subject.graph, world)))
        scorer, do = model.scorer(world), {name: self.do[name] for name in columns}
        lift = popularity_lift(subject.scorer, subject.graph, self.scm, do, rows).detach()
        before = Seen(subject.scorer, rows, subject.scorer.embedding[rows])
        after = Seen(scorer, rows, scorer.embedding[rows], lift)
        shares = changed_shares(before, after, subject.candidates, known)
        if not isinstance(model.task, NoLabel):
            own, moved, everyones = (
                model.network.head(points).detach().cpu().numpy()
                for points in (
                    before.people,
                    after.people,
                    subject.scorer.embedding[subject.listed],
                )
            )
            start = everyones if as_anyone else own
            shares["probe"] = model.task.flipped(start, start + (moved - own)).mean(keepdims=True)
        return {name: float(share[0]) for name, share in shares.items()}
