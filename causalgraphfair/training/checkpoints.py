"""A run's whole state in a file, from which it goes on as if it had never stopped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import storage
from .team import Team


@dataclass
class Checkpoint:
    path: storage.FilePath
    fingerprint: str  # of all that decides the run
    team: Team

    def read(self) -> dict[str, Any] | None:
        """The first process reads for all, since machines need not share a disk."""
        saved = None
        if self.team.rank == 0 and Path(self.path).exists():
            saved = storage.read(self.path)
        if (saved := self.team.everyones(saved)[0]) is None:
            return None
        if not isinstance(saved, dict) or saved.get("fingerprint") != self.fingerprint:
            raise ValueError(
                f"{self.path} is not a checkpoint of this run: the graph, the SCM or a setting "
                "differs. Choose another file, or delete that one to start afresh."
            )
        return _converted(saved["state"], np.ndarray, torch.from_numpy)

    def write(self, state: dict[str, Any]) -> None:
        if self.team.rank == 0:
            arrays = _converted(state, torch.Tensor, lambda tensor: tensor.detach().cpu().numpy())
            storage.write(self.path, {"fingerprint": self.fingerprint, "state": arrays})


def _converted(tree: Any, kind: type, convert: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _converted(value, kind, convert) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        items = [_converted(value, kind, convert) for value in tree]
        return items if isinstance(tree, list) else tuple(items)
    return convert(tree) if isinstance(tree, kind) else tree
