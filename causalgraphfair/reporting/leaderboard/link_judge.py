"""The figures of a model that learned from edges, which are those of its audit."""

from dataclasses import dataclass
from typing import Any

from ...datasets.held_out import split_edges
from ...graph.tasks import EMBEDDING
from ...scm import SCM
from ...scm.noise import derive_seed
from ...training.links import LinkModel
from ..links import link_report
from ..links.evidence import why_degenerate
from ..report import Report
from .baselines import POPULARITY
from .grounds import Ground
from .judge import Figures, Judge

_FLIPS = "list_flip_rate"


@dataclass(eq=False)
class LinkJudge(Judge):
    scms: dict[str, SCM]
    seed: int

    @staticmethod
    def require(ground: Ground) -> None:
        parts = split_edges(ground.graph, ground.task)
        for part in ("val",) if ground.task == EMBEDDING else ("val", "test"):
            if not len(parts[part].source):
                raise ValueError(f"{ground.name!r} has no {part!r} edges for {ground.task}.")

    @staticmethod
    def further_data(ground: Ground) -> tuple[Any, ...]:
        of_items = [getattr(ground.graph, name, None) for name in ("item_group", "providers")]
        return ground.task, ground.graph.edges, of_items

    @classmethod
    def of(cls, ground: Ground, seed: int) -> "LinkJudge":
        return cls(ground.graph, ground.task, ground.scms, seed)

    def figures(self, model: LinkModel) -> tuple[Figures, Figures]:
        # A list has no part. With one seed, the very worlds that chose a setting would test it.
        other = derive_seed("validation", self.seed) % 2**32
        checked = link_report(model, self.graph, self.scms, None, other, part="val")
        tested = link_report(model, self.graph, self.scms, None, self.seed)
        val, test = (self._values(model, report) for report in (checked, tested))
        return val, test

    def _values(self, model: LinkModel, report: Report) -> Figures:
        found = {name: float(figure.value) for name, figure in report.figures.items()}
        if model.training.method == POPULARITY:
            found.setdefault(_FLIPS, 0.0)  # its ranking is the same in every world
        return found | {"degenerate": why_degenerate(report.figures) is not None}
