"""One call of `train`: the settings that all tasks share, and the run of the loop."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from ..graph import Graph
from ..scm import SCM
from ..storage import FilePath
from ..training import fit
from ..training.checkpoints import Checkpoint
from ..training.fingerprint import fingerprint
from ..training.loop import INTERRUPTED
from ..training.model import Training
from ..training.objective import Goal
from ..training.team import Team
from .recipe import Recipe


@dataclass(frozen=True)
class Call:
    epochs: int | None
    seed: int
    device: torch.device
    team: Team
    file: FilePath | None
    progress: bool | None

    def checkpoint(self, graph: Graph, scms: list[SCM], settings: Any) -> Checkpoint | None:
        """The wrong file is refused here, before any worlds are made."""
        if self.file is None:
            return None
        causes = [(scm.diagram.lines(), scm.mechanisms) for scm in scms]
        found = Checkpoint(self.file, fingerprint(graph, causes, self.seed, settings), self.team)
        found.read()
        return found

    def fit(
        self,
        method: Recipe,
        network: nn.Module,
        objective: Goal,
        scms: list[SCM],
        checkpoint: Checkpoint | None,
    ) -> Training:
        shown = self.progress if self.team.rank == 0 else False
        kept, history = fit(
            network,
            objective.to(self.device),
            method.schedule,
            self.epochs,
            shown,
            self.team,
            checkpoint,
        )
        if INTERRUPTED in kept.figures:
            warnings.warn(
                f"Interrupted. The model is that of epoch {kept.figures['epoch']}.", stacklevel=4
            )
        if shortfall := objective.shortfall(kept):
            warnings.warn(shortfall, stacklevel=4)
        budget = next((m.flip_budget for m in method.parts if hasattr(m, "flip_budget")), None)
        diagrams = [scm.diagram for scm in scms]
        return Training(method.name, self.seed, kept.figures, history, diagrams, budget)
