"""A trained model."""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from .. import storage
from ..common import Array
from ..graph import Graph
from ..scm.diagram import Diagram
from .loop import INTERRUPTED
from .network import Answers, Design, Network
from .reader import Reader, View
from .task import Classification, Task
from .thresholds import Thresholds

EXTERNAL = "external"  # the method of a model that was trained elsewhere


@storage.saveable
@dataclass(frozen=True)
class Training:
    """How a model was trained."""

    method: str
    seed: int
    validation: dict[str, float]  # of the checkpoint that was kept
    history: list[dict[str, float]]
    diagrams: list[Diagram]
    flip_budget: float | None


@storage.saveable
@dataclass(frozen=True)
class SavedModel:
    reader: Reader
    task: Task
    training: Training
    encoder: tuple[str, int, int] | None  # name, width and depth; None for a user's module
    design: Design | None
    weights: dict[str, Array]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts for any graph with the columns that it was trained on.

    Examples:
        >>> model.predict(graph)[:4].tolist()
        ['no', 'no', 'no', 'yes']
        >>> model.predict_proba(graph).shape, model.classes_.tolist()
        ((600, 2), ['no', 'yes'])
    """

    network: Network
    reader: Reader
    task: Task
    training: Training

    def predict(self, graph: Graph) -> Array:
        """Each node's label, in the user's own values."""
        return self.task.column.decode(self.task.decide(self.outputs(graph)))

    def predict_proba(self, graph: Graph) -> Array:
        """Each node's probability of each of `classes_`."""
        return self._classification.probabilities(self.outputs(graph))

    def embed(self, graph: Graph) -> Array:
        """The encoder's vector for each node."""
        return self.answers(graph).embedding

    def answers(self, graph: Graph, rows: Array | None = None) -> Answers:
        if rows is not None and self.reader.top_k is not None:
            return self.network.answers(self.reader.subgraphs(graph, rows, self.network.device))
        return self.network.answers(self.view(graph), rows)

    def outputs(self, graph: Graph, rows: Array | None = None) -> Array:
        """The network's raw outputs, which `task` interprets."""
        return self.answers(graph, rows).outputs

    def view(self, graph: Graph, among: Graph | None = None) -> View:
        return self.reader.view(graph, self.network.device, among)

    @property
    def is_interrupted(self) -> bool:
        """Whether Ctrl-C ended its training. A loop over several runs should then end too."""
        return INTERRUPTED in self.training.validation

    @property
    def is_external(self) -> bool:
        return self.training.method == EXTERNAL

    @property
    def classes_(self) -> Array:
        column = self._classification.column
        return column.decode(np.arange(len(column.levels), dtype=float))

    @property
    def history(self) -> pd.DataFrame:
        """The validation figures at each checkpoint."""
        return pd.DataFrame(self.training.history).set_index("epoch")

    def save(self, path: storage.FilePath) -> None:
        """Write one file, which `load` opens."""
        if self.is_external:
            raise ValueError("A wrapped model is saved by the library that trained it.")
        network = self.network
        weights = {key: value.cpu().numpy() for key, value in network.state_dict().items()}
        parts = (self.reader, self.task, self.training, network.recipe, network.design, weights)
        storage.write(path, SavedModel(*parts))

    def as_asked(self, graph: Graph, threshold: float | None = None) -> Self:
        """With the graph's favourable label and, if given, deciding at another threshold."""
        task = self.task.as_asked(graph, threshold)
        return self if task == self.task else replace(self, task=task)

    def with_thresholds(self, thresholds: Thresholds) -> "Model":
        """The model that decides by these. Its scores are shifted, so that 0.5 still decides."""
        network = copy.deepcopy(self.network)
        network.subtract_last_input()
        still_true = {
            k: v for k, v in self.training.validation.items() if k in ("epoch", INTERRUPTED)
        }
        reader = replace(self.reader, thresholds=thresholds)
        return Model(network, reader, self.task, replace(self.training, validation=still_true))

    @property
    def _classification(self) -> Classification:
        if not isinstance(self.task, Classification):
            raise ValueError(
                f"This model predicts the number {self.task.column.name!r}, so it has no classes. "
                "Use predict, or declare the target 'categorical'."
            )
        return self.task

    def __repr__(self) -> str:
        figures = ", ".join(f"{key} {value:.3g}" for key, value in self.training.validation.items())
        encoder = type(getattr(self.network.encoder, "module", self.network.encoder)).__name__
        return (
            f"Model of {self.task.column.name!r} ({self.training.method}, {encoder}); "
            f"on validation: {figures}"
        )
