"""A key for everything that decides a run, so that no result is taken for another's."""

import hashlib
from typing import Any

import torch

from ... import __version__
from ...devices import seeded
from ...graph import Features, Graph
from ...training.fingerprint import fingerprint
from ...training.network import build_encoder
from .entrants import Entrant
from .grounds import Ground
from .tasks import RULES


def entrant_key(ground: Ground, entrant: Entrant, training: dict[str, Any]) -> str:
    graph, further = ground.graph, RULES[ground.task].judge.further_data(ground)
    if not isinstance(graph, Graph):
        return fingerprint(__version__, further, entrant.method, entrant.encoder, training)
    with seeded(0, torch.device("cpu")):  # built, since a name and an object may mean the same
        encoder, _ = build_encoder(entrant.encoder, Features.fit(graph, graph.features).width)
    causes = [(scm.diagram.lines(), scm.mechanisms) for scm in ground.scms.values()]
    labels = None if graph.target is None else graph.values[graph.target]
    data = (dict(graph.columns), labels, graph.favorable, *further)
    has_truth = ground.population is not None
    return fingerprint(
        graph, __version__, data, causes, has_truth, entrant.method, encoder, training
    )


def run_key(entrant: str, factor: float, seed: int) -> str:
    digest = hashlib.sha256(f"{entrant} {factor!r} {seed}".encode()).hexdigest()
    return f"seed{seed}-x{factor:.3g}-{digest[:20]}"
