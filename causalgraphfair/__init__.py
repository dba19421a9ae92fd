"""Causal and counterfactual fairness on graphs.

Names load on first use, so that the command line and `metrics` start without torch.
"""

import importlib
import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import counterfactuals as counterfactuals
    from . import datasets, methods, metrics, nn
    from . import training as training
    from .datasets.held_out import edge_parts
    from .devices import edges_on
    from .graph import Graph, KnowledgeGraph, UserItemGraph
    from .methods import load, train
    from .queries import (
        Action,
        counterfactual_explanation,
        effects,
        recourse,
        recourse_each,
        what_if,
        what_if_each,
    )
    from .reporting import Predictions, Report, audit, benchmark, compare, sweep
    from .scm import EDGES, SCM, EdgeChange, edges, latent, mechanisms, neighbors
    from .training import Model, wrap
    from .training.links import LinkModel

__version__ = "0.2.0"

# In a notebook without ipywidgets, importing PyG or DoWhy would open with this. Nothing needs them.
warnings.filterwarnings("ignore", "IProgress not found", module="tqdm")

_PACKAGES = ("counterfactuals", "datasets", "methods", "metrics", "nn", "training")
_HOMES = {
    "devices": ("edges_on",),
    "graph": ("Graph", "KnowledgeGraph", "UserItemGraph"),
    "methods": ("load", "train"),
    "queries": (
        "Action",
        "counterfactual_explanation",
        "effects",
        "recourse",
        "recourse_each",
        "what_if",
        "what_if_each",
    ),
    "reporting": ("Predictions", "Report", "audit", "benchmark", "compare", "sweep"),
    "scm": ("EDGES", "SCM", "EdgeChange", "edges", "latent", "mechanisms", "neighbors"),
    "training": ("Model", "wrap"),
    "training.links": ("LinkModel",),
    "datasets.held_out": ("edge_parts",),
}

__all__ = [
    "EDGES",
    "SCM",
    "Action",
    "EdgeChange",
    "Graph",
    "KnowledgeGraph",
    "LinkModel",
    "Model",
    "Predictions",
    "Report",
    "UserItemGraph",
    "audit",
    "benchmark",
    "compare",
    "counterfactual_explanation",
    "datasets",
    "edge_parts",
    "edges",
    "edges_on",
    "effects",
    "latent",
    "load",
    "mechanisms",
    "methods",
    "metrics",
    "neighbors",
    "nn",
    "recourse",
    "recourse_each",
    "sweep",
    "train",
    "what_if",
    "what_if_each",
    "wrap",
]


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return importlib.import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f".{home}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
