"""Models that were trained elsewhere, in the form of ours, so that every question can be asked."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ..annotations import parameters_of
from ..common import Array, listing, unknown
from ..devices import seeded
from ..graph import Column, Features, Graph
from ..graph.features import Scaler
from ..nn import Messages, PyGEncoder
from .model import EXTERNAL, Model, Training
from .network import Network
from .reader import Reader
from .task import Classification, Regression, Task

_CPU = torch.device("cpu")
_LEAST_PROBABILITY = 1e-12


def wrap(model: Any, graph: Graph, *, columns: Sequence[str] | None = None) -> Model:
    """A trained scikit-learn estimator or torch module as a `Model`. The original is not touched.

    Args:
        columns: What it reads, unscaled and in this order. By default an estimator reads the
            columns that it was fitted on, or all features. A module reads the `x` that the graph
            was made from or, if there was none, that of `graph.to_pyg()`.
    """
    columns = None if columns is None else list(columns)
    if isinstance(model, nn.Module):
        return _wrap_module(copy.deepcopy(model).cpu().eval(), graph, columns or graph.x_columns)
    if not hasattr(model, "predict"):
        raise TypeError(f"Expected an estimator or a torch module, not {type(model).__name__}.")
    named = getattr(model, "feature_names_in_", None)
    names = list(columns or (graph.features if named is None else named))
    if getattr(model, "n_features_in_", len(names)) != len(names):
        raise ValueError(
            f"The estimator reads {model.n_features_in_} columns, not {len(names)}. Name them "
            "with wrap(model, graph, columns=[...]), or fit it on a DataFrame."
        )
    features = _Unscaled.of([_column(graph, name) for name in names], np.float64)
    task = Task.of_external(graph, getattr(model, "classes_", None))
    if not isinstance(task, Regression):
        task = Decided(
            task.column,
            task.favorable,
            hasattr(model, "predict_proba"),
            is_favorable_given=task.is_favorable_given,
        )
    encoder = _Estimator(model, graph, names, task, as_frame=named is not None)
    return _model(encoder, features, task)


@dataclass(frozen=True)
class Decided(Classification):
    """The last output is the decision, since an estimator's need not be its likeliest class."""

    gives_probabilities: bool

    @property
    def width(self) -> int:
        return len(self.column.levels)

    @property
    def has_scores(self) -> bool:
        return self.gives_probabilities

    def probabilities(self, outputs: Array) -> Array:
        return super().probabilities(outputs[:, :-1])

    def decide(self, outputs: Array) -> Array:
        return outputs[:, -1].astype(float) if self.threshold is None else super().decide(outputs)


@dataclass(frozen=True, eq=False)
class _Unscaled(Features):
    dtype: type

    @classmethod
    def of(cls, columns: list[Column], dtype: type) -> "_Unscaled":
        return cls(dict.fromkeys(columns, Scaler(np.zeros(1), np.ones(1), False)), {}, dtype)

    def compute(self, values_of: Callable[[Column], Array]) -> Array:
        return np.column_stack([values_of(column) for column in self.scalers]).astype(self.dtype)


class _Estimator(nn.Module):
    """Reads encoded columns, and gives them to the estimator as the user wrote them."""

    reads_edges, hops = False, 0

    def __init__(
        self, estimator: Any, graph: Graph, names: list[str], task: Task, as_frame: bool
    ) -> None:
        super().__init__()
        self.predictor = (estimator,)  # in a tuple, so that torch leaves it alone
        self.columns, self.first_row = [graph.columns[n] for n in names], graph.nodes[names][:1]
        self.task, self.as_frame = task, as_frame

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        (estimator,), task = self.predictor, self.task
        like = self.first_row.take(np.zeros(len(x), int)).reset_index(drop=True)
        decoded = zip(self.columns, x.numpy().T, strict=True)
        table = pd.DataFrame({c.name: c.decode_like(v, like[c.name]) for c, v in decoded})
        rows = table if self.as_frame else table.to_numpy()
        predicted = task.column.encode(np.ravel(estimator.predict(rows)))
        if isinstance(task, Regression):
            return torch.from_numpy((predicted[:, None] - task.mean) / task.spread).float()
        assert isinstance(task, Decided)
        chances = np.eye(len(task.column.levels))[predicted.astype(np.intp)]
        if task.has_scores:
            known = task.column.encode(estimator.classes_).astype(np.intp)
            chances[:, known] = estimator.predict_proba(rows)
        logits = np.log(np.maximum(chances, _LEAST_PROBABILITY))
        return torch.from_numpy(np.column_stack([logits[:, 1:] - logits[:, :1], predicted])).float()


class _Module(nn.Module):
    """Turns a module's logits, probabilities or numbers into our outputs."""

    def __init__(self, module: nn.Module, task: Task) -> None:
        super().__init__()
        self.module, self.task, self.gives_probabilities = module, task, False
        first, *others = parameters_of(module.forward)
        self.takes_data = first.name in ("data", "batch", "graph")
        # An optional second argument may be a switch, such as return_embedding.
        self.takes_edges = first.kind is first.VAR_POSITIONAL or any(
            second.default is second.empty or second.name.startswith(("edge", "adj"))
            for second in others[:1]
            if second.kind is not second.VAR_KEYWORD
        )

    def raw(self, x: Tensor, edge_index: Tensor | None) -> Tensor:
        from torch_geometric.data import Data

        if self.takes_data:
            return self.module(Data(x, edge_index)).reshape(len(x), -1)
        return self.module(*(x, edge_index)[: 1 + self.takes_edges]).reshape(len(x), -1)

    def forward(self, x: Tensor, edge_index: Tensor | None = None) -> Tensor:
        raw, task = self.raw(x, edge_index), self.task
        if isinstance(task, Regression):
            return (raw - task.mean) / task.spread
        if raw.shape[1] == 1:
            return raw.logit(1e-7) if self.gives_probabilities else raw
        logits = raw.clamp(min=_LEAST_PROBABILITY).log() if self.gives_probabilities else raw
        return logits[:, 1:] - logits[:, :1]


@torch.no_grad()
def _wrap_module(module: nn.Module, graph: Graph, names: Sequence[str] | None) -> Model:
    task = Task.of_external(graph)
    if names is None:
        features = Features.fit(graph, graph.features)
    else:
        numbers = [Column(_column(graph, name).name, "continuous") for name in names]
        features = _Unscaled.of(numbers, np.float32)
    inner = _Module(module, task)
    encoder = PyGEncoder(inner, reads_edges=inner.takes_data or inner.takes_edges)
    x, edges = torch.from_numpy(features.transform(graph)), Messages(graph.topology, _CPU)
    try:
        raw = inner.raw(x, edges.edge_index)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise ValueError(
            f"The module must take (x, edge_index), where x has {x.shape[1]} columns, and give one "
            "row for each node. If it reads other columns, name them with wrap(module, graph, "
            f"columns=[...]). It said: {error}"
        ) from error
    widths = {1} if isinstance(task, Regression) else {task.width + 1} | {task.width} & {1}
    if raw.shape[1] not in widths or not raw.isfinite().all():
        raise ValueError(
            f"The module must give {listing(sorted(widths))} finite numbers for each node, to "
            f"predict {task.column.name!r}. It gives {raw.shape[1]}, such as {raw[0, 0]:.3g}."
        )
    adds_up = raw.shape[1] == 1 or bool((raw.sum(dim=1) - 1).abs().max() < 1e-3)
    inner.gives_probabilities = adds_up and bool(raw.min() >= 0 and raw.max() <= 1)
    return _model(encoder, features, task)


def _column(graph: Graph, name: str) -> Column:
    if name not in graph.features:
        error = unknown("feature that the model reads:", name, graph.features)
        raise ValueError(f"{error} Put any encoding of columns in a Pipeline with the model.")
    return graph.columns[name]


def _model(encoder: nn.Module, features: Features, task: Task) -> Model:
    with seeded(0, _CPU):
        network = Network(encoder, task.width, task.width)
    nn.init.eye_(network.head.weight)
    nn.init.zeros_(network.head.bias)
    return Model(network.eval(), Reader(features), task, Training(EXTERNAL, 0, {}, [], [], None))
